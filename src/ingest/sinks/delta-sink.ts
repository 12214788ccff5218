import type { OpenSink } from "../sink.ts";
import { DeltaOutlet } from "./delta-outlet.ts";
import type { DeltaSettings } from "./delta-sink-options.ts";

/** Writes each table of the source to a Delta table, with its position, in one commit. */
export function deltaSink(settings: DeltaSettings): OpenSink {
  return async (context) => ({
    outlet(table) {
      const { kind, name } = settings.place;
      const description = context.hasManyTables ? [name, table.name].join(kind === "path" ? "/" : ".") : name;
      const locate = async (create: boolean): Promise<string | undefined> =>
        kind === "path" ? description : context.locateTable(description, create);
      return DeltaOutlet.open({ context, settings, table, description, locate });
    },
    close: async () => {},
  });
}
