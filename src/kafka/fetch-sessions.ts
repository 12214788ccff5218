// Incremental fetch sessions (KIP-227): the client names only the partitions whose position has changed, and is told
// only of those that have news.
import { randomInt } from "node:crypto";
import { type Refusal, refuse } from "../base/refusal.ts";
import { NOTHING_TOLD, type Told } from "../broker/fetch-reply.ts";
import { MAX_NAME_LENGTH } from "../broker/topic-rules.ts";
import type { Fetch } from "../protocol/messages/fetch.ts";
import type { RequestOf } from "../protocol/schema.ts";

export const MAX_CONNECTION_SESSIONS = 4;
/** In all the sessions of a server. A fetch that finds no room is served without a session. */
export const MAX_SESSION_PARTITIONS = 200_000;
const OPENING_EPOCH = 0;
const CLOSING_EPOCH = -1;
const MAX_INT32 = 2 ** 31 - 1;

type Request = RequestOf<typeof Fetch>;
type SessionRefusal = Refusal<
  "FETCH_SESSION_ID_NOT_FOUND" | "INVALID_FETCH_SESSION_EPOCH" | "FETCH_SESSION_TOPIC_ID_ERROR"
>;

export interface WantedPartition {
  /** The topic's id or its name, by the version of the request. */
  readonly topic: string;
  readonly index: number;
  offset: number;
  leaderEpoch: number;
  maxBytes: number;
  told: Told;
}

/** The partitions that a fetch reads, in order. With the id 0 it lasts for one request. */
export class FetchSession {
  readonly usesTopicIds: boolean;
  readonly partitions = new Map<string, WantedPartition>();
  id = 0;
  nextEpoch = 1;
  /** Names that no topic can have are not worth the memory to keep them. */
  hasOverlongName = false;

  constructor(usesTopicIds: boolean) {
    this.usesTopicIds = usesTopicIds;
  }

  update(topics: Request["topics"], forgotten: Request["forgottenTopicsData"]): void {
    for (const { topic: name, topicId, partitions } of topics) {
      const topic = this.usesTopicIds ? topicId : name;
      if (topic.length > MAX_NAME_LENGTH) this.hasOverlongName = true;
      for (const { partition: index, fetchOffset, currentLeaderEpoch, partitionMaxBytes } of partitions) {
        const key = keyOf(topic, index);
        const { startOffset, endOffset } = this.partitions.get(key)?.told ?? NOTHING_TOLD;
        this.partitions.set(key, {
          topic,
          index,
          offset: fetchOffset,
          leaderEpoch: Math.max(currentLeaderEpoch, -1),
          maxBytes: partitionMaxBytes,
          told: { log: undefined, startOffset, endOffset },
        });
      }
    }
    for (const { topic, topicId, partitions } of forgotten) {
      for (const index of partitions) this.partitions.delete(keyOf(this.usesTopicIds ? topicId : topic, index));
    }
  }

  /** A partition that has given records goes last, so that it cannot starve the others when replies are full. */
  moveToEnd(partition: WantedPartition): void {
    const key = keyOf(partition.topic, partition.index);
    if (this.partitions.delete(key)) this.partitions.set(key, partition);
  }
}

const keyOf = (topic: string, index: number): string => `${index} ${topic}`;

/** What the connections of a server share. */
export class SessionRoom {
  freePartitions = MAX_SESSION_PARTITIONS;
}

/** The sessions of one connection. A client that reconnects is told that its session is gone, and opens another. */
export class FetchSessions {
  readonly #room: SessionRoom;
  /** The least recently used comes first. */
  readonly #byId = new Map<number, FetchSession>();

  constructor(room: SessionRoom) {
    this.#room = room;
  }

  /** Opens, continues or closes a session, as the request asks. */
  resolve(request: Request, usesTopicIds: boolean): FetchSession | SessionRefusal {
    const { sessionId, sessionEpoch } = request;
    if (sessionEpoch === OPENING_EPOCH || sessionEpoch === CLOSING_EPOCH) {
      this.drop(sessionId);
      const session = new FetchSession(usesTopicIds);
      session.update(request.topics, []);
      if (sessionEpoch === OPENING_EPOCH) this.#keep(session, randomInt(1, MAX_INT32));
      return session;
    }

    const session = this.#byId.get(sessionId);
    if (!session) return refuse("FETCH_SESSION_ID_NOT_FOUND", "This connection has no such session.");
    if (sessionEpoch !== session.nextEpoch) return refuse("INVALID_FETCH_SESSION_EPOCH", "The epoch is out of turn.");
    if (usesTopicIds !== session.usesTopicIds) {
      return refuse("FETCH_SESSION_TOPIC_ID_ERROR", "A session uses either topic names or topic ids.");
    }
    this.drop(sessionId);
    session.update(request.topics, request.forgottenTopicsData);
    session.nextEpoch = (sessionEpoch % MAX_INT32) + 1;
    if (session.partitions.size === 0) {
      // Forgetting every partition closes the session, and what the request names is then read without one.
      session.update(request.topics, []);
      return session;
    }
    if (this.#keep(session, sessionId)) return session;
    return refuse("FETCH_SESSION_ID_NOT_FOUND", "The session has outgrown the room for it.");
  }

  close(): void {
    for (const id of this.#byId.keys()) this.drop(id);
  }

  #keep(session: FetchSession, id: number): boolean {
    if (session.hasOverlongName || session.partitions.size > this.#room.freePartitions) return false;
    this.drop(id);
    const [oldestId = 0] = this.#byId.keys();
    if (this.#byId.size >= MAX_CONNECTION_SESSIONS) this.drop(oldestId);
    this.#room.freePartitions -= session.partitions.size;
    this.#byId.set(id, session);
    session.id = id;
    return true;
  }

  drop(id: number): void {
    const session = this.#byId.get(id);
    if (!session) return;
    this.#room.freePartitions += session.partitions.size;
    this.#byId.delete(id);
    session.id = 0;
  }
}
