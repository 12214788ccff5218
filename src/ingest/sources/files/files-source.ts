import { present } from "../../../base/assert.ts";
import { UserError } from "../../../base/user-error.ts";
import type { Options } from "../../options.ts";
import type { OpenSource, SourcePlan } from "../../source.ts";
import { fileSettingsOf } from "./file-options.ts";
import { FileStream } from "./file-stream.ts";
import { Folder } from "./folder.ts";

/** `format: files`. */
export function filesSource(options: Options, sink: { readonly mergeKeys?: readonly string[] }): OpenSource {
  const settings = fileSettingsOf(options, sink.mergeKeys);
  return async (context) => {
    const folder = await Folder.open(settings, context);
    return {
      tables: [{ name: "files", identity: `files at ${settings.location}` }],
      plan: () => planOf(folder),
      async follow(feeds, once) {
        const feed = present(feeds[0], "the feed of the one table");
        // A bucket has no folders, so an empty prefix is all that a mistyped one shows.
        if (feed.position === undefined && folder.objects.kind !== "file" && (await folder.isEmpty())) {
          const problem = `There is nothing under ${settings.location}.`;
          if (once) throw new UserError(problem, "Check the source's path.");
          context.logger.warn({}, `${problem} Waiting for files.`);
        }
        return new FileStream(folder, settings, feed, once, context);
      },
      close: async () => {},
    };
  };
}

async function planOf(folder: Folder): Promise<SourcePlan> {
  const files = await folder.list(undefined, { skipsTables: true });
  const formats = [...new Set(files.map(({ key }) => folder.formatOf(key)))];
  const bytes = files.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
  const count = `${files.length.toLocaleString("en-US")} ${files.length === 1 ? "file" : "files"}`;
  const kinds = formats.length > 0 ? ` (${formats.join(", ")})` : "";
  return {
    facts: { files: files.length, bytes, formats },
    lines: [`A first run reads ${count}${kinds} of ${bytes.toLocaleString("en-US")} bytes in all, oldest first.`],
  };
}
