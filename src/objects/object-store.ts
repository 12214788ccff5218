export interface ObjectInfo {
  readonly key: string;
  readonly sizeBytes: number;
  readonly modifiedMs: number;
}

export interface ByteRange {
  readonly start: number;
  /** The first byte that is not wanted. Above `start`, and not past the object's end. */
  readonly end: number;
}

/**
 * The objects under one folder or bucket prefix. A key is relative to it, with `/` between parts that are never empty,
 * `.` or `..`. An object appears whole or not at all, a write that has resolved is durable, and reads and listings see
 * it at once. Every method rejects only with an ObjectError, and does so in bounded time.
 */
export interface ObjectStore {
  readonly kind: "file" | "s3" | "azure" | "gcs";
  /** An absolute path, or a URL such as `s3://lake/tables`. Has no final slash and no secret. */
  readonly url: string;

  /** The objects under `prefix`, which has the form of a key. */
  within(prefix: string): ObjectStore;
  /** Where the object lies on this machine, for a store of kind `file`. */
  localPath(key: string): string | undefined;

  /** `undefined` if there is no such object. */
  get(key: string, range?: ByteRange): Promise<Buffer | undefined>;
  /** Copies an object of any size to a local file. `false` if there is no such object. */
  download(key: string, path: string): Promise<boolean>;
  /** The objects whose keys start with `prefix` and are above `after`, at any depth, in the order of their UTF-8. */
  list(prefix: string, after?: string): AsyncIterable<ObjectInfo>;

  put(key: string, bytes: Buffer): Promise<void>;
  /**
   * Of any number of racing calls, one creates the object. `exists` may be the answer to this very call, sent again
   * after a lost reply: only the object's content tells whose it is.
   */
  putIfAbsent(key: string, bytes: Buffer): Promise<"created" | "exists">;
  /** Moves a local file of any size into the store. */
  upload(key: string, path: string): Promise<void>;
  /** A key that is missing already is no error. */
  delete(keys: readonly string[]): Promise<void>;
}

/** Opens a path, or a `file://`, `s3://`, `abfss://` or `gs://` URL. Throws UserError for a bad one. Creates nothing. */
export type OpenObjects = (location: string) => Promise<ObjectStore>;

/**
 * `unavailable` may pass, and a write that fails so may have happened, or may yet.
 * `refused` needs a person: no such bucket, no credentials, no right.
 */
export class ObjectError extends Error {
  readonly kind: "unavailable" | "refused";

  constructor(kind: ObjectError["kind"], message: string, options?: ErrorOptions) {
    super(message, options);
    this.name = "ObjectError";
    this.kind = kind;
  }
}
