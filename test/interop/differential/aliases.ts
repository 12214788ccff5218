// Each broker makes up its own ids. Episodes speak in Kafka's, and these are swapped for Korvet's on the way there.
import { ZERO_UUID } from "../../../src/protocol/schema.ts";
import { AT, hasValidCrc, readInt64, writeCrc, writeInt64 } from "../../../src/records/layout.ts";

/** The kind of id in each field that holds one. */
const KINDS = {
  clusterId: "cluster",
  port: "port",
  topicId: "topic",
  sessionId: "session",
  memberId: "member",
  leader: "member",
  producerId: "producer",
  v3AndBelowProducerId: "producer",
  producerIdFilters: "producer",
};

const isNoId = (kind: string, id) => [null, "", -1, ZERO_UUID].includes(id) || (id === 0 && kind !== "producer");

/** Pairs the ids one to one, as they are first seen. From then on a pair must always appear together. */
export class Aliases {
  readonly #korvets = new Map<string, unknown>();
  readonly #kafkas = new Map<string, unknown>();

  static holdsId(field: string) {
    return Object.hasOwn(KINDS, field);
  }

  /** Whether the two ids mean the same. */
  match(field: string, kafka, korvet) {
    const kind = KINDS[field];
    if (isNoId(kind, kafka) || isNoId(kind, korvet)) return kafka === korvet;
    if (!this.#korvets.has(`${kind} ${kafka}`) && !this.#kafkas.has(`${kind} ${korvet}`)) {
      this.#korvets.set(`${kind} ${kafka}`, korvet);
      this.#kafkas.set(`${kind} ${korvet}`, kafka);
    }
    return this.#korvets.get(`${kind} ${kafka}`) === korvet;
  }

  /** Kafka's id for one of either broker's, if it has been seen. */
  known(field: string, side: "kafka" | "korvet", id) {
    const key = `${KINDS[field]} ${id}`;
    return side === "korvet" ? this.#kafkas.get(key) : this.#korvets.has(key) ? id : undefined;
  }

  /** A copy of a request with Korvet's ids. An id that no broker gave out stays as it is. */
  forKorvet(value, field = "") {
    if (Array.isArray(value)) return value.map((item) => this.forKorvet(item, field));
    if (Buffer.isBuffer(value)) return field === "records" ? this.#batchForKorvet(value) : value;
    if (value && typeof value === "object") {
      return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, this.forKorvet(item, name)]));
    }
    return this.#korvets.get(`${KINDS[field]} ${value}`) ?? value;
  }

  #batchForKorvet(batch: Buffer) {
    if (batch.length < AT.records) return batch;
    const copy = Buffer.from(batch);
    writeInt64(copy, AT.producerId, this.forKorvet(readInt64(batch, AT.producerId), "producerId"));
    if (hasValidCrc(batch)) writeCrc(copy);
    return copy;
  }
}
