import { UserError } from "../base/user-error.ts";

export interface Line {
  /** From 1. */
  readonly number: number;
  readonly bytes: Buffer;
}

const LF = 0x0a;
const CR = 0x0d;
// Bounds the objects in hand when lines are very short.
const MAX_LINES_AT_ONCE = 4096;
const UTF8_BOM = Buffer.from("\uFEFF");

/**
 * Splits input into lines, and yields at once those that each chunk completes. Line ends (LF or CRLF) and a leading BOM
 * are dropped, and every other byte is kept. A line over `maxBytes` throws, after the lines before it have been yielded.
 */
export async function* readLines(input: AsyncIterable<Buffer>, maxBytes: number): AsyncGenerator<Line[]> {
  let number = 1;
  let unfinished: Buffer[] = [];
  let unfinishedBytes = 0;

  const finish = (tail: Buffer): Line => {
    let bytes = unfinished.length === 0 ? tail : Buffer.concat([...unfinished, tail]);
    unfinished = [];
    unfinishedBytes = 0;
    if (number === 1) bytes = withoutBom(bytes);
    return { number: number++, bytes: bytes.at(-1) === CR ? bytes.subarray(0, -1) : bytes };
  };

  for await (const chunk of input) {
    const lines: Line[] = [];
    let start = 0;
    for (let end = chunk.indexOf(LF); end >= 0; end = chunk.indexOf(LF, start)) {
      lines.push(finish(chunk.subarray(start, end)));
      start = end + 1;
      if (lines.length === MAX_LINES_AT_ONCE) yield* upToLimit(lines.splice(0), maxBytes);
    }
    yield* upToLimit(lines, maxBytes);
    if (start < chunk.length) unfinished.push(chunk.subarray(start));
    unfinishedBytes += chunk.length - start;
    // The line is too long already, whatever follows.
    if (unfinishedBytes > maxBytes + UTF8_BOM.length + 1) break;
  }
  if (unfinishedBytes === 0) return;
  const last = finish(Buffer.alloc(0));
  if (last.number === 1 && last.bytes.includes(CR)) {
    throw new UserError("The input's lines end in CR alone.", "Save it with LF or CRLF line ends.");
  }
  yield* upToLimit([last], maxBytes);
}

function* upToLimit(lines: Line[], maxBytes: number): Generator<Line[]> {
  const long = lines.find(({ bytes }) => bytes.length > maxBytes);
  yield long === undefined ? lines : lines.slice(0, lines.indexOf(long));
  if (long === undefined) return;
  throw new UserError(
    `Line ${long.number} is longer than the ${maxBytes} bytes that a record of this topic can hold.`,
    "Shorten it, or raise the topic's max.message.bytes with `korvet topics alter`.",
  );
}

function withoutBom(firstLine: Buffer): Buffer {
  // Windows PowerShell's > writes UTF-16, which cut at each LF byte would give broken records.
  if (["fffe", "feff"].includes(firstLine.toString("hex", 0, 2))) {
    throw new UserError("The input is UTF-16 text.", "Save it as UTF-8.");
  }
  return firstLine.subarray(0, UTF8_BOM.length).equals(UTF8_BOM) ? firstLine.subarray(UTF8_BOM.length) : firstLine;
}
