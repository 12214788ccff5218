// The lines of a commit and the rows of a checkpoint. Delta asks readers to pass over what they do not know.
import { z } from "zod";

/** Writers differ in whether they leave a field out or give it as null. */
function optional<T extends z.ZodType>(type: T): z.ZodOptional<z.ZodType<z.output<T> | undefined>> {
  return type
    .nullable()
    .transform((value) => value ?? undefined)
    .optional();
}

const textMap = z.record(z.string(), z.string().nullable());

const deletionVector = z.object({
  storageType: z.enum(["u", "i", "p"]),
  pathOrInlineDv: z.string(),
  offset: optional(z.number()),
  sizeInBytes: z.number(),
  cardinality: z.number(),
});

const add = z.object({
  path: z.string(),
  partitionValues: textMap.nullish().transform((values) => values ?? {}),
  size: z.number(),
  modificationTime: z.number(),
  dataChange: optional(z.boolean()),
  stats: optional(z.string()),
  stats_parsed: optional(z.object({ numRecords: optional(z.number()) })),
  tags: optional(textMap),
  deletionVector: optional(deletionVector),
});

const remove = z.object({
  path: z.string(),
  deletionTimestamp: optional(z.number()),
  dataChange: optional(z.boolean()),
  deletionVector: optional(deletionVector),
});

const metaData = z.looseObject({
  id: z.string(),
  format: z.looseObject({ provider: z.string() }),
  schemaString: z.string(),
  partitionColumns: z.array(z.string()),
  configuration: optional(textMap),
  createdTime: optional(z.number()),
});

const action = z.object({
  add: optional(add),
  remove: optional(remove),
  metaData: optional(metaData),
  protocol: optional(
    z.object({
      minReaderVersion: z.number(),
      minWriterVersion: z.number(),
      readerFeatures: optional(z.array(z.string())),
      writerFeatures: optional(z.array(z.string())),
    }),
  ),
  txn: optional(z.object({ appId: z.string(), version: z.string(), lastUpdated: optional(z.number()) })),
  domainMetadata: optional(z.object({ domain: z.string(), configuration: z.string(), removed: z.boolean() })),
  sidecar: optional(z.object({ path: z.string() })),
  commitInfo: optional(z.record(z.string(), z.unknown())),
});

export type Action = z.output<typeof action>;
export type Metadata = z.output<typeof metaData>;
export type Tombstone = z.output<typeof remove>;
/** Its version is text, as another application's may pass 2^53. */
export type Transaction = NonNullable<Action["txn"]>;
export type Domain = NonNullable<Action["domainMetadata"]>;

export function parseAction(line: string): Action {
  const json = JSON.parse(line) as { txn?: { version?: string } } | null;
  if (json?.txn) json.txn.version = /"version"\s*:\s*(-?\d+)/.exec(line)?.[1];
  const { data, error } = action.safeParse(json);
  if (data) return data;
  throw new Error(error?.issues.map(({ path, message }) => `${path.join(".")}: ${message}`).join("; "));
}

export function parseActions(bytes: Buffer): Action[] {
  const lines = bytes.toString().split("\n");
  const actions = lines.filter((line) => line.trim() !== "").map(parseAction);
  if (actions.length === 0) throw new Error("it is empty");
  return actions;
}
