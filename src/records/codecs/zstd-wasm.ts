// libzstd as WebAssembly. The package's own loader is asynchronous, allocates whatever size a frame claims and never
// gives memory back, so its module is instantiated here. The one-letter names are those of the pinned version.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Allocate, allocateNew } from "../../base/buffer-pool.ts";
import { onFirstUse } from "./compressor.ts";

// Node.js has this global, but TypeScript declares it only for browsers.
declare const WebAssembly: {
  Module: new (bytes: Buffer) => object;
  Instance: new (module: object, imports: object) => { exports: unknown };
};

interface Exports {
  f: { buffer: ArrayBuffer; grow(pages: number): number };
  g: () => void;
  i: (plainBytes: number) => number;
  m: (target: number, capacity: number, source: number, sourceBytes: number, level: number) => number;
  r: (target: number, capacity: number, source: number, sourceBytes: number) => number;
  s: (bytes: number) => number;
  t: (address: number) => void;
}

interface Libzstd {
  memory: Exports["f"];
  compressBound: Exports["i"];
  compress: Exports["m"];
  decompress: Exports["r"];
  malloc: Exports["s"];
  free: Exports["t"];
}

const PAGE_BYTES = 65_536;
const LEVEL = 3;
/** libzstd returns its error codes negated. */
const TARGET_TOO_SMALL = -70;

const compiled = onFirstUse((require) => {
  const path = join(dirname(require.resolve("@bokuweb/zstd-wasm")), "zstd.wasm");
  return new WebAssembly.Module(readFileSync(path));
});

let idle: Libzstd | undefined;

export function compressFrame(plain: Buffer): Buffer {
  idle ??= instantiate();
  const capacity = idle.compressBound(plain.length);
  const frame = run(plain, capacity, allocateNew, (zstd, ...buffers) => zstd.compress(...buffers, LEVEL));
  if (!frame) throw new Error("libzstd passed its own bound");
  return frame;
}

/** Returns undefined if the frames hold more than `maxBytes`. Only the pages that are written take up memory. */
export function decompressFrames(frames: Buffer, maxBytes: number, allocate: Allocate): Buffer | undefined {
  return run(frames, maxBytes, allocate, (zstd, ...buffers) => zstd.decompress(...buffers));
}

type Call = (zstd: Libzstd, ...buffers: Parameters<Libzstd["decompress"]>) => number;

function run(input: Buffer, capacity: number, allocate: Allocate, call: Call): Buffer | undefined {
  const zstd = idle ?? instantiate();
  idle = undefined;
  const memoryBytes = zstd.memory.buffer.byteLength;
  const source = zstd.malloc(input.length + capacity);
  const target = source + input.length;
  new Uint8Array(zstd.memory.buffer).set(input, source);
  const result = call(zstd, target, capacity, source, input.length);
  const output = result < 0 ? undefined : allocate(result);
  output?.set(new Uint8Array(zstd.memory.buffer, target, result));
  zstd.free(source);
  // WebAssembly memory cannot shrink, so an instance that grew is left to the collector, like one that trapped.
  if (zstd.memory.buffer.byteLength === memoryBytes) idle = zstd;
  if (result < 0 && result !== TARGET_TOO_SMALL) throw new Error(`libzstd reports error ${-result}`);
  return output;
}

function instantiate(): Libzstd {
  const abort = (): never => {
    throw new Error("libzstd aborted");
  };
  const resizeHeap = (bytes: number): boolean => {
    memory.grow(Math.ceil((bytes - memory.buffer.byteLength) / PAGE_BYTES));
    return true;
  };
  const imports = { a: { a: abort, b: abort, c: abort, d: abort, e: resizeHeap } };
  const exports = new WebAssembly.Instance(compiled(), imports).exports as Exports;
  const { f: memory, g: initialize, i: compressBound, m: compress, r: decompress, s: malloc, t: free } = exports;
  initialize();
  return { memory, compressBound, compress, decompress, malloc, free };
}
