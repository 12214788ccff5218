import { createReadStream } from "node:fs";
import { text } from "node:stream/consumers";
import { messageOf } from "../base/errors.ts";
import { UserError } from "../base/user-error.ts";
import { MAX_PIPELINE_BYTES } from "../ingest/definition/yaml-options.ts";

/** Reads a little more than a pipeline may hold, so that a data file given by mistake is refused at once. */
export function readPipelineText(path: string): Promise<string> {
  return text(createReadStream(path, { end: MAX_PIPELINE_BYTES + 8 })).catch((cause: unknown) => {
    throw new UserError(`Cannot read the pipeline file ${path}: ${messageOf(cause)}`, "Check the path.", { cause });
  });
}
