// What the two kinds of change stream have in common.
import { isDeepStrictEqual } from "node:util";
import type { Json } from "../../../base/json.ts";
import { UserError } from "../../../base/user-error.ts";
import type { Feed, Load, Loading, LoadRequest, SourceContext, SourcePlan, Stream } from "../../source.ts";
import type { JdbcSource } from "../jdbc/jdbc-source.ts";
import type { LoadSettings } from "../jdbc/loading.ts";
import type { JdbcTable } from "../jdbc/tables.ts";

export const REFRESH_FIX = "Run with --full-refresh to load again.";

export type JsonObject = { readonly [key: string]: Json | undefined };
export type Gauges = Readonly<Record<string, number>>;

export interface KeyedTable extends JdbcTable {
  readonly changeKeys: readonly string[];
  /** Whether they are the primary key, and not the user's `mergeKeys`. */
  readonly usesPrimaryKey: boolean;
}

/** Under a wider key, two rows could share the old one, and each would overwrite the other. */
export function checkPrimaryKey({ name, stored, usesPrimaryKey }: KeyedTable, keyNow: readonly string[]): void {
  if (!usesPrimaryKey || isDeepStrictEqual(stored?.primaryKey.toSorted(), keyNow.toSorted())) return;
  throw new UserError(`The primary key of ${name} is no longer ${stored?.primaryKey.join(", ")}.`, REFRESH_FIX);
}

/** Begins to read tables whole. A load that has a position saw no single moment, and is committed with that too. */
export type Backfill = (requests: readonly LoadRequest[], settings?: LoadSettings) => Promise<Loading>;

export interface CaptureFormat {
  open(context: SourceContext, database: JdbcSource, tables: readonly KeyedTable[]): Promise<Capture>;
  /** As `OpenSource.forget`. */
  forget?(context: SourceContext, database: JdbcSource): Promise<void>;
}

export interface Capture {
  plan(): Promise<SourcePlan>;
  /** Records where the changes start, and only then begins the backfill. */
  load(requests: readonly LoadRequest[], backfill: Backfill): Promise<Loading>;
  follow(feeds: readonly Feed[], once: boolean): Promise<Stream>;
  /** The gauges of a stream that has not begun. */
  measure?(): Promise<Gauges>;
  close?(): Promise<void>;
}

/** A position straight after a load. A blurred load may have missed a row that moved while it ran. */
export type AfterLoad = { readonly isBlurred?: boolean };

interface Starts<Start> {
  /** Where the changes start for a load that begins now. */
  fresh(table: string): Start;
  /** Whether every change since the start of an interrupted load can still be had. */
  holds(table: string, start: Start): boolean;
}

/** Puts the start of the changes in each plan. A resumed load keeps its first start, which its oldest chunks need. */
export async function loadFromStarts<Start extends JsonObject>(
  requests: readonly LoadRequest[],
  starts: Starts<Start>,
  begin: (requests: readonly LoadRequest[]) => Promise<Loading>,
): Promise<Loading> {
  const resumable = new Map(
    requests.flatMap(({ table, interrupted }) => {
      const { load, start } = (interrupted ?? {}) as { load?: Json; start?: Start };
      return start !== undefined && starts.holds(table, start) ? [[table, { load, start }]] : [];
    }),
  );
  const loading = await begin(requests.map(({ table }) => ({ table, interrupted: resumable.get(table)?.load })));
  const loads = loading.loads.map((load): Load => {
    const earlier = resumable.get(load.table);
    const isResumed = earlier !== undefined && isDeepStrictEqual(earlier.load, load.plan);
    const start = isResumed ? earlier.start : starts.fresh(load.table);
    const isBlurred = isResumed || load.position !== undefined;
    const position = { ...start, ...(load.position as JsonObject | undefined), ...(isBlurred && { isBlurred }) };
    return { ...load, plan: { load: load.plan, start }, position };
  });
  return { ...loading, loads };
}
