import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { codeOf, messageOf } from "./errors.ts";
import { KIB, MIB } from "./units.ts";
import { UserError } from "./user-error.ts";

export const CHUNK_BYTES = 64 * KIB;
/** Of one JSON record or CSV row. */
export const MAX_RECORD_BYTES = 64 * MIB;
const ENCODING_OF_MARK: Readonly<Record<string, string>> = { fffe: "utf-16le", feff: "utf-16be", efbb: "utf-8" };

/** Spells the option for a message, as the user would set it. */
type Advice = (option: "encoding", value: string) => string;

export interface TextFile {
  /** What messages call it. */
  readonly key: string;
  readonly encoding: string;
  readonly isGzipped: boolean;
  readonly advice: Advice;
}

/** The content as UTF-8 with no byte order mark. Only with `isStrict` is text that should be UTF-8 checked. */
export async function* textOf(raw: Readable, file: TextFile, isStrict: boolean): AsyncGenerator<Buffer> {
  const { key, encoding, isGzipped, advice } = file;
  const bytes: Readable = isGzipped ? pipeline(raw, createGunzip({ chunkSize: CHUNK_BYTES }), () => {}) : raw;
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  try {
    for await (const chunk of bytes as AsyncIterable<Buffer>) {
      const marked = decoder ? undefined : ENCODING_OF_MARK[chunk.toString("hex", 0, 2)];
      decoder ??= new TextDecoder(marked ?? encoding, { fatal: true });
      if (decoder.encoding === "utf-8" && !isStrict) yield marked ? chunk.subarray(3) : chunk;
      else yield Buffer.from(decoder.decode(chunk, { stream: true }));
    }
    decoder?.decode();
  } catch (cause) {
    const code = String(codeOf(cause));
    if (code.startsWith("Z_")) {
      const problem = `The file ${key} is not whole gzip data: ${messageOf(cause)}.`;
      throw new UserError(problem, "Write it again, or move it away.", { cause });
    }
    throw code === "ERR_ENCODING_INVALID_ENCODED_DATA" ? notText(key, decoder?.encoding ?? encoding, advice) : cause;
  }
}

export function notText(key: string, encoding: string, advice: Advice): UserError {
  return new UserError(
    `The file ${key} is not text in the encoding ${encoding.toUpperCase()}.`,
    `Save it as UTF-8, or name its encoding, as in ${advice("encoding", "windows-1252")} or ${advice("encoding", "UTF-16LE")}.`,
  );
}
