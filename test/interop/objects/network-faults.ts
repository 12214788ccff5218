import { randomBytes, randomUUID } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeEach, expect, test } from "vitest";
import { MIB } from "../../../src/base/units.ts";
import type { ObjectStore } from "../../../src/objects/object-store.ts";
import { objectOpener } from "../../../src/objects/open.ts";
import { keysIn } from "../../support/objects-contract.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { TcpProxy } from "../../support/tcp-proxy.ts";

interface Server {
  url: string;
  port: number;
  env: Record<string, string>;
}

const BYTES = Buffer.from("commit");
const UNAVAILABLE = { name: "ObjectError", kind: "unavailable" };

/** A hook that passes `bytes`, and then gives its verdict `times` times. */
function after(bytes: number, verdict: "cut" | "drop", times = Infinity) {
  let [seen, given] = [0, 0];
  return (chunk: Buffer) => {
    seen += chunk.length;
    return seen > bytes && given++ < times ? verdict : "forward";
  };
}

/** How a store behaves when the network to its server fails. */
export function networkFaults(server: () => Server) {
  const scratch = scratchFolder();
  let proxy: TcpProxy;
  let direct: ObjectStore;
  let store: ObjectStore;
  let impatient: ObjectStore;

  beforeEach(async () => {
    const { url, port, env } = server();
    proxy = await TcpProxy.start({ targetPort: port });
    const proxied = JSON.parse(JSON.stringify(env).replaceAll(`:${port}`, `:${proxy.port}`));
    const location = `${url}/${randomUUID()}`;
    direct = await objectOpener(env)(location);
    store = await objectOpener(proxied, { silenceMs: 8000, retryWaitsMs: [5, 5] })(location);
    impatient = await objectOpener(proxied, { silenceMs: 700, retryWaitsMs: [] })(location);
  });
  afterEach(() => proxy.close());
  afterAll(scratch.remove);

  function largeFile() {
    const [path, bytes] = [join(scratch.path, randomUUID()), randomBytes(9 * MIB)];
    writeFileSync(path, bytes);
    return { path, bytes };
  }

  test("a putIfAbsent whose reply is lost meets its own object", async () => {
    await store.putIfAbsent("0", BYTES);
    proxy.onReply = after(0, "cut", 1);
    expect(await store.putIfAbsent("1", BYTES)).toBe("exists");
    expect(await direct.get("1")).toEqual(BYTES);
  });

  test("in an outage every call is unavailable, none says missing, and the store works afterwards", async () => {
    await store.putIfAbsent("a", BYTES);
    proxy.onRequest = () => "cut";
    const reads = [store.get("a"), store.download("a", join(scratch.path, "a")), keysIn(store)];
    const writes = [store.put("b", BYTES), store.putIfAbsent("b", BYTES), store.delete(["a"])];
    const reason = { ...UNAVAILABLE, message: expect.stringContaining(store.url) };
    expect(await Promise.allSettled([...reads, ...writes])).toMatchObject(Array(6).fill({ reason }));
    proxy.forwardAll();
    expect(await keysIn(store)).toEqual(["a"]);
  });

  test("a server that never answers is given up", async () => {
    proxy.onRequest = () => "drop";
    const calls = [impatient.get("a"), keysIn(impatient), impatient.put("a", BYTES), impatient.delete(["a"])];
    const reason = { ...UNAVAILABLE, message: expect.stringContaining("no answer") };
    expect(await Promise.allSettled(calls)).toMatchObject(Array(4).fill({ reason }));
  });

  test("a body that is cut is read again, and one that stalls is given up", async () => {
    const bytes = randomBytes(MIB);
    await direct.put("a", bytes);
    proxy.onReply = after(200_000, "cut", 1);
    expect((await store.get("a"))?.equals(bytes)).toBe(true);
    proxy.onReply = after(200_000, "drop");
    await expect(impatient.get("a")).rejects.toMatchObject(UNAVAILABLE);
    proxy.onReply = after(200_000, "drop");
    await expect(impatient.download("a", join(scratch.path, "a"))).rejects.toMatchObject(UNAVAILABLE);
  });

  test("a large upload outlasts a cut", async () => {
    const { path, bytes } = largeFile();
    proxy.onRequest = after(2 * MIB, "cut", 1);
    await store.upload("a", path);
    expect((await direct.get("a"))?.equals(bytes)).toBe(true);
  });

  test("a large upload that fails keeps its file, and shows no part of the object", async () => {
    const { path } = largeFile();
    proxy.onRequest = after(2 * MIB, "cut");
    await expect(store.upload("a", path)).rejects.toMatchObject(UNAVAILABLE);
    expect(existsSync(path)).toBe(true);
    expect(await keysIn(direct)).toEqual([]);
  });
}

/** Expects reads and writes alike to be refused, in words that match `message`. Returns the errors. */
export async function expectRefusals(store: ObjectStore, message: RegExp) {
  const calls = [store.get("a"), keysIn(store), store.putIfAbsent("a", BYTES), store.delete(["a"])];
  const outcomes = await Promise.allSettled(calls);
  const reason = { kind: "refused", message: expect.stringMatching(message) };
  expect(outcomes).toMatchObject(Array(4).fill({ reason }));
  return outcomes;
}
