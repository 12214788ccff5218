// GET /overview
import * as z from "zod/mini";
import { note } from "./parts.ts";

const perSecond = (what: string): z.ZodMiniNumber<number> => note(z.number(), `${what} per second`);
const p99 = (what: string): z.ZodMiniNullable<z.ZodMiniNumber<number>> =>
  note(z.nullable(z.number()), `The 99th percentile of ${what}, or null if there were none`);

const overviewPoint = z.object({
  timeMs: note(z.number(), "When the step ended"),
  recordsIn: perSecond("Records produced"),
  recordsOut: perSecond("Records fetched"),
  bytesIn: perSecond("Bytes produced"),
  bytesOut: perSecond("Bytes fetched"),
  requests: perSecond("Kafka requests"),
  errors: perSecond("Replies with an error"),
  produceP99Ms: p99("produce requests"),
  fetchP99Ms: p99("fetch requests, less their wait for records"),
  storeP99Ms: p99("appends to the store"),
});

const overviewBroker = z.object({
  nodeId: z.number(),
  address: note(z.string(), "As advertised to Kafka clients"),
  isSelf: note(z.boolean(), "Whether it is the one that answered"),
  status: note(
    z.nullable(
      z.object({
        uptimeMs: z.number(),
        connections: z.number(),
        memoryUsedBytes: z.number(),
        memoryBudgetBytes: z.number(),
      }),
    ),
    "Null if it did not answer. Its traffic is then missing from the points",
  ),
});

export const overview = z.object({
  version: z.string(),
  stepMs: z.number(),
  points: note(z.array(overviewPoint), "The last 15 minutes of the whole cluster, oldest first"),
  brokers: z.array(overviewBroker),
  topics: z.number(),
  partitions: z.number(),
  store: z.object({
    description: z.string(),
    durability: z.enum(["strict", "relaxed"]),
    isHealthy: z.boolean(),
    spareBytes: note(z.nullable(z.number()), "Null if it is not known"),
    capacityBytes: note(z.nullable(z.number()), "Null if it is not known"),
  }),
  lostRecords: note(z.number(), "Acknowledged, then lost by the store, and not yet accepted as lost"),
  problems: note(z.array(z.string()), "What an operator must put right, on any broker"),
});

export type OverviewPoint = z.infer<typeof overviewPoint>;
export type Overview = z.infer<typeof overview>;
