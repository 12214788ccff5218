import { type ByteRange, ObjectError, type ObjectStore } from "../../src/objects/object-store.ts";

type Method = "get" | "download" | "list" | "put" | "putIfAbsent" | "upload" | "delete";

interface Call {
  method: Method;
  /** Relative to the store that was wrapped, also in a call through `within`. A listing's prefix; a delete's first key. */
  key: string;
}

/**
 * - `fail`: nothing happens, and the call fails as `unavailable`. `refuse`: likewise, as `refused`.
 * - `lose-reply`: it happens, and fails.
 * - `delay`: it fails, and happens at `landDelayed()`.
 * - `resend`: it happens twice, as when an SDK retries, so a `putIfAbsent` answers `exists` to its own object.
 */
type Fault = "fail" | "refuse" | "lose-reply" | "delay" | "resend";

/** `const faulty = new FaultyObjects(store)`: hand `faulty.store` to the code under test, and steer it from here. */
export class FaultyObjects {
  readonly store: ObjectStore;
  readonly calls: Call[] = [];
  /** While set, every call fails. */
  isDown = false;
  /** Chooses a fault, or none, for each call that `once` has not claimed. It may wait, to hold the call back. */
  decide: (call: Call) => Fault | undefined | Promise<Fault | undefined> = () => undefined;
  readonly #planned: { fault: Fault; method: Method; key: RegExp }[] = [];
  readonly #delayed: (() => Promise<unknown>)[] = [];

  constructor(inner: ObjectStore) {
    this.store = this.#wrap(inner, "");
  }

  /** Plans a fault for the next such call. */
  once(fault: Fault, method: Method, key = /^/) {
    this.#planned.push({ fault, method, key });
  }

  count(method: Method, key = /^/) {
    return this.calls.filter((call) => call.method === method && key.test(call.key)).length;
  }

  /** Lets the delayed writes happen, in order. */
  async landDelayed() {
    for (const write of this.#delayed.splice(0)) await write();
  }

  async #run<T>(call: Call, work: () => Promise<T>): Promise<T> {
    this.calls.push(call);
    const fault = this.isDown ? "fail" : (this.#takePlanned(call) ?? (await this.decide(call)));
    if (fault === "resend" && call.method !== "upload") await work();
    if (fault === undefined || fault === "resend") return work();
    if (fault === "lose-reply") await work();
    if (fault === "delay") this.#delayed.push(work);
    const kind = fault === "refuse" ? "refused" : "unavailable";
    throw new ObjectError(kind, `Injected fault (${fault}) in ${call.method} of ${call.key}.`);
  }

  #takePlanned(call: Call) {
    const index = this.#planned.findIndex(({ method, key }) => method === call.method && key.test(call.key));
    return index < 0 ? undefined : this.#planned.splice(index, 1)[0].fault;
  }

  #wrap(inner: ObjectStore, base: string): ObjectStore {
    const run = <T>(method: Method, key: string, work: () => Promise<T>) =>
      this.#run({ method, key: base + key }, work);
    return {
      kind: inner.kind,
      url: inner.url,
      within: (prefix) => this.#wrap(inner.within(prefix), `${base}${prefix}/`),
      localPath: (key) => inner.localPath(key),
      get: (key, range?: ByteRange) => run("get", key, () => inner.get(key, range)),
      download: (key, path) => run("download", key, () => inner.download(key, path)),
      async *list(prefix, after) {
        yield* await run("list", prefix, async () => inner.list(prefix, after));
      },
      put: (key, bytes) => run("put", key, () => inner.put(key, bytes)),
      putIfAbsent: (key, bytes) => run("putIfAbsent", key, () => inner.putIfAbsent(key, bytes)),
      upload: (key, path) => run("upload", key, () => inner.upload(key, path)),
      delete: (keys) => run("delete", keys[0] ?? "", () => inner.delete(keys)),
    };
  }
}

/** Makes a folder look like a bucket, so that code which reads local files in place must download them instead. */
export function withoutLocalPaths(inner: ObjectStore, kind: ObjectStore["kind"] = "s3"): ObjectStore {
  const { store } = new FaultyObjects(inner);
  return {
    ...store,
    kind,
    localPath: () => undefined,
    within: (prefix) => withoutLocalPaths(inner.within(prefix), kind),
  };
}
