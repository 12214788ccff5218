// The registry's records, and their mirror in memory.
//
//   last-id              the highest id ever given
//   schema/ID            a KnownSchema, or only its `normal` fingerprint once no version uses it
//   version/N/SUBJECT    {id, isDeleted}
//   config/SUBJECT       a Config; with no subject, the global one
//   mode/SUBJECT         a Mode, likewise
import type { Change } from "../store/tables.ts";
import type { Level } from "./compatibility.ts";
import type { KnownSchema } from "./identity.ts";

export const MODES = ["READWRITE", "READONLY", "READONLY_OVERRIDE", "IMPORT"] as const;
export type Mode = (typeof MODES)[number];
/** In the place of a subject. */
export const GLOBAL = "";

export interface Config {
  readonly compatibilityLevel?: Level | undefined;
  readonly normalize?: boolean | undefined;
}

export interface Version {
  readonly subject: string;
  readonly version: number;
  readonly id: number;
  readonly isDeleted: boolean;
}

type Place = Pick<Version, "subject" | "version">;

export const placeKey = ({ subject, version }: Place): string => `version/${version}/${subject}`;
export const record = (key: string, value: unknown): Change => ({ key, value: JSON.stringify(value) });
export const versionRecord = (version: Version): Change =>
  record(placeKey(version), { id: version.id, isDeleted: version.isDeleted });

/** What a record costs in memory besides its text. */
const OVERHEAD_BYTES = 256;
export const weightOf = ({ key, value }: Change): number =>
  value === undefined ? 0 : OVERHEAD_BYTES + key.length + value.length;

class Index<Key, Value> extends Map<Key, Set<Value>> {
  flip(key: Key, value: Value): void {
    const values = this.get(key) ?? new Set();
    if (!values.delete(value)) values.add(value);
    if (values.size > 0) this.set(key, values);
    else this.delete(key);
  }

  all(key: Key): Value[] {
    return [...(this.get(key) ?? [])];
  }
}

export class State {
  /** Never falls, even if the store is rolled back. */
  lastId = 0;
  weight = 0;
  readonly schemas = new Map<number, KnownSchema>();
  /** The fingerprint of each id that has been used, so that an import cannot give it to another schema. */
  readonly used = new Map<number, string>();
  readonly configs = new Map<string, Config>();
  readonly modes = new Map<string, Mode>();
  readonly bySubject = new Index<string, Version>();
  readonly byId = new Index<number, Version>();
  readonly idsByNormal = new Index<string, number>();
  readonly #referrers = new Index<string, number>();
  readonly #versions = new Map<string, Version>();
  readonly #weights = new Map<string, number>();

  versionAt(place: Place): Version | undefined {
    return this.#versions.get(placeKey(place));
  }

  /** In rising order. */
  versionsOf(subject: string, withDeleted = false): Version[] {
    return this.bySubject
      .all(subject)
      .filter(({ isDeleted }) => withDeleted || !isDeleted)
      .sort((a, b) => a.version - b.version);
  }

  /** The versions whose schemas refer to this one, deleted or not. */
  referrersOf(place: Place): Version[] {
    return this.#referrers.all(placeKey(place)).flatMap((id) => this.byId.all(id));
  }

  /** Whether a schema has ever had the id. `undefined` if none has while an import, which may bring it, is under way. */
  hasGiven(id: number): boolean | undefined {
    if (this.used.has(id)) return true;
    return [...this.modes.values()].includes("IMPORT") ? undefined : false;
  }

  apply(change: Change): void {
    const { key } = change;
    this.weight += weightOf(change) - (this.#weights.get(key) ?? 0);
    put(this.#weights, key, weightOf(change) || undefined);
    const value = change.value === undefined ? undefined : JSON.parse(change.value);
    const [kind, ...path] = key.split("/");
    if (kind === "last-id") this.lastId = Math.max(this.lastId, value ?? 0);
    if (kind === "config") put(this.configs, path.join("/"), value);
    if (kind === "mode") put(this.modes, path.join("/"), value);
    if (kind === "schema") this.#putSchema(Number(path[0]), value);
    if (kind === "version")
      this.#putVersion(key, value && { subject: path.slice(1).join("/"), version: Number(path[0]), ...value });
  }

  #putSchema(id: number, stored: KnownSchema | Pick<KnownSchema, "normal"> | undefined): void {
    if (stored) this.used.set(id, stored.normal);
    const schema = stored && "schema" in stored ? stored : undefined;
    for (const each of [this.schemas.get(id), schema]) {
      if (!each) continue;
      this.idsByNormal.flip(each.normal, id);
      for (const place of new Set(each.references.map(placeKey))) this.#referrers.flip(place, id);
    }
    put(this.schemas, id, schema);
  }

  #putVersion(key: string, version: Version | undefined): void {
    for (const each of [this.#versions.get(key), version]) {
      if (!each) continue;
      this.bySubject.flip(each.subject, each);
      this.byId.flip(each.id, each);
    }
    put(this.#versions, key, version);
  }
}

function put<Key, Value>(map: Map<Key, Value>, key: Key, value: Value | undefined): void {
  if (value === undefined) map.delete(key);
  else map.set(key, value);
}
