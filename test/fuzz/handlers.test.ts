import { setImmediate as turn } from "node:timers/promises";
import { inspect } from "node:util";
import { expect, test } from "vitest";
import { Connection } from "../../src/client/connection.ts";
import { HANDLERS } from "../../src/kafka/handlers/index.ts";
import { MalformedMessage } from "../../src/protocol/malformed-message.ts";
import { encodeBatch } from "../../src/records/encode.ts";
import { embeddedBroker } from "../support/embedded-broker.ts";
import { ConsumerProtocolSubscription, encodeEmbedded } from "../support/embedded-messages.ts";
import { batchOf, valuesIn } from "../support/wire.ts";
import { Dice, EFFORT } from "./dice.ts";
import { type Hint, structOf } from "./values.ts";

const REQUESTS_PER_BROKER = 250;
/** A request that takes more turns of the event loop is left parked, as a JoinGroup or a Fetch may be. */
const PATIENCE_TURNS = 30;
const KINDS = [...HANDLERS.values()].map(({ api }) => api);

/** Values that get a request past the first checks, by the name of their field. */
const MEANINGFUL: [RegExp, unknown[]][] = [
  [/^(name|topics?|resourceName|topicNames|subscribedTopicNames)$/, ["clicks", "clicks", "views"]],
  [/^(name|configurationKeys)$/, ["cleanup.policy", "retention.ms", "segment.bytes"]],
  [/^value$/, ["compact", "1", "1048576"]],
  [/^(groupIds?|groups|groupsNames|key|coordinatorKeys|transactionalIds?)$/, ["loader"]],
  [/^(protocolType|protocolName)$/, ["consumer"]],
  [/^memberId$/, [""]],
  [/^principal/, ["User:analyst"]],
  [/^host/, ["*"]],
  [/TimeoutMs$/, [6000]],
  [/^(index|partition|partitionIndex|partitions|memberEpoch)$/, [0, 0, 1]],
  [/^(acks|currentLeaderEpoch|replicaId|replicationFactor)$/, [-1]],
  [/^(resourceType|operation|permissionType|(resourceP|p)atternType)/, [2, 3]],
  [/[mM]axBytes$/, [1 << 20]],
  [/^iterations$/, [4096]],
  [/^metadata$/, [encodeEmbedded(ConsumerProtocolSubscription, 0, { topics: ["clicks"] })]],
];
const LEARNED = /^(topicId|memberId|memberEpoch|generationId|producerId|producerEpoch|sessionId)$/;
const TYPE_OF = {
  string: "string",
  uuid: "string",
  int8: "number",
  int16: "number",
  int32: "number",
  int64: "number",
  bytes: "object",
};

/** Mostly gives what the server has handed out, or else what is meaningful. */
function hintsFrom(dice: Dice, learned: Record<string, unknown>): Hint {
  return (name, { kind }) => {
    if (dice.oneIn(8)) return undefined;
    if (kind === "records") {
      const { producerId, producerEpoch } = dice.oneIn(2) ? learned : {};
      const producer = { producerId, producerEpoch, baseSequence: dice.below(2), isTransactional: dice.oneIn(3) };
      return encodeBatch([{ timestampMs: 1, key: dice.bytes(1), value: dice.bytes(9) }], producer as object);
    }
    const known = MEANINGFUL.flatMap(([pattern, values]) => (pattern.test(name) ? values : []));
    const given = learned[name.replace("OrMemberEpoch", "")];
    return dice.pick([...known, given, given].filter((value) => typeof value === TYPE_OF[kind]));
  };
}

function learn(learned: object, reply: object) {
  for (const [name, value] of Object.entries(reply)) {
    if (LEARNED.test(name) && value && value !== -1) learned[name] = value;
    else if (typeof value === "object" && value && !Buffer.isBuffer(value)) learn(learned, value);
  }
}

test.each([...Array(EFFORT).keys()])(
  "no run of requests makes a handler fail, or harms another topic: %i",
  async (run) => {
    const dice = new Dice(`handlers ${run}`);
    const { client, port, clock, logger, broker } = await embeddedBroker();
    await client.create("clicks", 2);
    await client.create("bystander");
    await client.produce("bystander", batchOf(["kept"]));
    const learned = { topicId: broker.topics.byName("clicks").id };
    const connections: Connection[] = [];
    const unreadable: unknown[] = [];
    const faults = () => [...logger.lines.filter(({ level }) => level === "error"), ...unreadable];
    let isFree = false;

    for (let sent = 0; sent < REQUESTS_PER_BROKER; sent++) {
      if (!isFree) connections.push(await Connection.open({ host: "127.0.0.1", port }, {}));
      const api = dice.pick(KINDS);
      const version = api.minVersion + dice.below(api.maxVersion - api.minVersion + 1);
      const request = structOf(dice, api.request, hintsFrom(dice, learned));
      let outcome: "answered" | "failed" | undefined;
      void connections
        .at(-1)
        .send(api, request, version)
        .then(
          (reply) => {
            learn(learned, reply ?? {});
            if (learned.topicId === broker.topics.byName("bystander").id) learned.topicId = undefined;
            outcome = "answered";
          },
          (error) => {
            if (error instanceof MalformedMessage) unreadable.push(error);
            outcome = "failed";
          },
        );
      for (let turns = 0; !outcome && turns < PATIENCE_TURNS; turns++) await turn();
      isFree = outcome === "answered";
      if (dice.oneIn(25)) await clock.advance(dice.below(8000));
      if (faults().length > 0)
        expect.fail(inspect({ api: api.name, version, request, faults: faults() }, { depth: 6 }));
    }
    for (const connection of connections) connection.close();
    expect(valuesIn((await client.fetch("bystander", 0)).records)).toEqual(["kept"]);
  },
);
