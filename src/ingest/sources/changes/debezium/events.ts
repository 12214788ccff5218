// Debezium's change events, as Kafka Connect's JsonConverter writes them, with or without their schemas.

import { parse } from "lossless-json";
import { isObject } from "../../../../schemas/json-text.ts";
import type { AvroMessage } from "./avro-events.ts";

export interface FieldSchema {
  readonly field?: string;
  readonly type: string;
  /** The logical type, such as `io.debezium.time.Date`. */
  readonly name?: string;
  readonly parameters?: { readonly scale?: string };
  readonly optional?: boolean;
  readonly default?: unknown;
  readonly items?: FieldSchema;
  readonly fields?: readonly FieldSchema[];
}

/** An integer past 2^53 is a `bigint`. */
export type EventRow = Readonly<Record<string, unknown>>;

/** When the database made a change. `place` is its position in the database's log, if it names one. */
export type Moment = { readonly timeMs: number; readonly place: readonly string[] };

type Place = string | number | bigint | null;

interface EventSource {
  readonly db?: string;
  readonly schema?: string;
  readonly table?: string;
  readonly ts_ms?: number;
  /** PostgreSQL's transaction. */
  readonly txId?: Place;
  readonly lsn?: Place;
  readonly scn?: Place;
  readonly file?: Place;
  readonly pos?: Place;
}

export interface ChangeEvent {
  /** Read by the connector's own snapshot, created, updated, deleted, truncated. */
  readonly op: "r" | "c" | "u" | "d" | "t";
  readonly before: EventRow | undefined;
  readonly after: EventRow | undefined;
  readonly source: EventSource;
  /** The same object for events that came with the same schema. */
  readonly fields: readonly FieldSchema[] | undefined;
}

/** A tombstone, a heartbeat, or news of a transaction or a schema. */
export const NO_CHANGE = Symbol("no change");

const SCHEMA_START = '{"schema":';
const PAYLOAD_START = ',"payload":';
const MAX_CACHED_SCHEMAS = 1000;
const CLOCK_SLACK_MS = 3_600_000;

export class EventReader {
  // A schema is most of a message, and seldom changes.
  readonly #schemas = new Map<string, { readonly prefix: Buffer; readonly fields: ChangeEvent["fields"] }>();

  /** `undefined` if the message is not Debezium's. */
  read(topic: string, value: Buffer | null): ChangeEvent | typeof NO_CHANGE | undefined {
    if (value === null) return NO_CHANGE;
    const cached = this.#schemas.get(topic);
    try {
      if (cached?.prefix.equals(value.subarray(0, cached.prefix.length)) && value.at(-1) === 0x7d) {
        const text = value.toString("utf8", cached.prefix.length, value.length - 1);
        return eventOf(exactly(text), cached.fields);
      }
      return this.#readWhole(topic, value);
    } catch (error) {
      if (error instanceof SyntaxError) return undefined;
      throw error;
    }
  }

  #readWhole(topic: string, value: Buffer): ChangeEvent | typeof NO_CHANGE | undefined {
    const text = value.toString();
    const message = exactly(text);
    if (!isWrapped(message)) return eventOf(message, undefined);
    const fields = (message.schema as FieldSchema | null)?.fields?.find(({ field }) => field === "after")?.fields;
    // Quotes inside strings are escaped, and no schema has such a member, so the first match is the wrapper's.
    const payloadAt = value.indexOf(PAYLOAD_START);
    if (text.startsWith(SCHEMA_START) && payloadAt > 0) {
      if (this.#schemas.size >= MAX_CACHED_SCHEMAS) this.#schemas.clear();
      this.#schemas.set(topic, { prefix: Buffer.from(value.subarray(0, payloadAt + PAYLOAD_START.length)), fields });
    }
    return eventOf(message.payload, fields);
  }
}

export function avroEventOf(message: AvroMessage | undefined): ChangeEvent | typeof NO_CHANGE | undefined {
  return message && eventOf(exactly(message.json), message.fields);
}

/** The names of the columns in a message's key, which is JSON. */
export function keyNamesOf(key: Buffer | string | null): string[] {
  try {
    const row = unwrapped(JSON.parse(String(key)));
    // The connector's ByLogicalTableRouter adds a field of its own.
    return isObject(row) ? Object.keys(row).filter((name) => !name.startsWith("__dbz__")) : [];
  } catch {
    return [];
  }
}

export function momentOf({ ts_ms = 0, lsn, scn, file, pos }: EventSource): Moment {
  const parts = [lsn, scn, file, pos].filter((part) => part !== undefined && part !== null);
  return { timeMs: ts_ms, place: parts.map((part) => String(part).padStart(24, "0")) };
}

/** Whether `moment` is not after `other`. A log may start over at a failover, so places decide only near in time. */
export function isAtOrBefore(moment: Moment, other: Moment): boolean {
  if (moment.place.length === 0 || moment.place.length !== other.place.length) return moment.timeMs <= other.timeMs;
  return moment.timeMs <= other.timeMs + CLOCK_SLACK_MS && moment.place.join() <= other.place.join();
}

function isWrapped(message: unknown): message is { readonly schema: unknown; readonly payload: unknown } {
  return isObject(message) && "payload" in message && "schema" in message;
}

function unwrapped(message: unknown): unknown {
  return isWrapped(message) ? message.payload : message;
}

/** Parses JSON, and again, slowly, if a value in the rows was rounded. */
function exactly(text: string): unknown {
  const message: unknown = JSON.parse(text);
  const payload = unwrapped(message);
  if (!isObject(payload) || !(isRounded(payload.after) || isRounded(payload.before))) return message;
  return parse(text, null, (number) =>
    /^-?\d+$/.test(number) && isRounded(Number(number)) ? BigInt(number) : Number(number),
  );
}

function isRounded(value: unknown): boolean {
  if (typeof value === "number") return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return typeof value === "object" && value !== null && Object.values(value).some(isRounded);
}

function eventOf(payload: unknown, fields: ChangeEvent["fields"]): ChangeEvent | typeof NO_CHANGE | undefined {
  if (payload === null) return NO_CHANGE;
  if (!isObject(payload)) return undefined;
  const { op, source } = payload;
  if (op === undefined) return isNews(payload) ? NO_CHANGE : undefined;
  if (op === "m") return NO_CHANGE;
  if (!isObject(source) || typeof source.table !== "string") return undefined;
  const before = isObject(payload.before) ? payload.before : undefined;
  const after = isObject(payload.after) ? payload.after : undefined;
  const isChange = op === "t" || (op === "d" && before) || ((op === "r" || op === "c" || op === "u") && after);
  return isChange ? { op, before, after, source, fields } : undefined;
}

function isNews(payload: EventRow): boolean {
  const isHeartbeat = Object.keys(payload).join() === "ts_ms";
  return isHeartbeat || "tableChanges" in payload || ("status" in payload && "data_collections" in payload);
}
