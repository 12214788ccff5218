// Adding a schema to a subject, and finding it there.
import { setImmediate as giveWay } from "node:timers/promises";
import type { Change } from "../store/tables.ts";
import { identify, type KnownSchema } from "./identity.ts";
import type { ParsedSchema } from "./parsing.ts";
import type { MayRead, Registry } from "./registry.ts";
import { RegistryError } from "./registry-error.ts";
import { InvalidSchema, type SchemaSource } from "./schema.ts";
import { record, type Version, versionRecord } from "./state.ts";

export const MAX_ID = 2 ** 31 - 1;
const MAX_VERSIONS = 10_000;

/** A schema that a client sends for a subject. A reference's version may be -1, for the latest. */
export interface Offer extends SchemaSource {
  readonly subject: string;
  readonly normalize: boolean;
  readonly mayRead: MayRead;
  /** Both for an import. */
  readonly id?: number | undefined;
  readonly version?: number | undefined;
}

export async function examine(registry: Registry, offer: Offer): Promise<{ parsed: ParsedSchema; known: KnownSchema }> {
  const references = offer.references.map(({ name, subject, version }) => {
    const found =
      version === -1 ? registry.state.versionsOf(subject).at(-1) : registry.state.versionAt({ subject, version });
    if (found && registry.isReadable([found], offer.mayRead)) return { name, subject, version: found.version };
    throw new InvalidSchema(
      `It refers to version ${version} of ${subject}, which does not exist or which you may not read.`,
    );
  });
  if (new Set(references.map(({ name }) => name)).size < references.length)
    throw new InvalidSchema("Two references have one name.");
  const source = { ...offer, references };
  const parsed = await registry.parseNew(source);
  await giveWay();
  return { parsed, known: await identify(source, parsed) };
}

/** A descriptor lacks the spelling and some options of the text that it was made from, so those two match by shape. */
function areOne(stored: KnownSchema, offered: KnownSchema, normalize: boolean): boolean {
  // The entries of maps, where they are spelt out, shift the positions by which records name nested messages.
  if (stored.shape && stored.schema.includes("map_entry") !== offered.schema.includes("map_entry")) return false;
  if (!stored.serialized !== !offered.serialized) return stored.shape === offered.shape;
  return normalize ? stored.normal === offered.normal : stored.exact === offered.exact;
}

export async function lookUp(registry: Registry, offer: Offer, withDeleted: boolean): Promise<Version> {
  const versions = registry.versions(offer.subject, withDeleted);
  const { known } = await examine(registry, offer);
  const found =
    versions.findLast((each) => areOne(registry.schemaOf(each), known, offer.normalize)) ??
    // Each client prints a .proto file in its own way.
    versions.findLast((each) => known.shape !== undefined && registry.schemaOf(each).shape === known.shape);
  if (!found) throw new RegistryError("SCHEMA_NOT_FOUND", "Schema not found.");
  return found;
}

/** A schema that the subject has already is no change, in any mode. */
export function register(registry: Registry, offer: Offer): Promise<{ version: Version; isNew: boolean }> {
  const { state } = registry;
  const { subject } = offer;
  return registry.change<{ version: Version; isNew: boolean }>(async () => {
    const { parsed, known } = await examine(registry, offer);
    const [live, all] = [state.versionsOf(subject), state.versionsOf(subject, true)];
    const isAsked = ({ id, version }: Version): boolean =>
      id === (offer.id ?? id) && version === (offer.version ?? version);
    const present = live.findLast((each) => isAsked(each) && areOne(registry.schemaOf(each), known, offer.normalize));
    if (present) return [{ version: present, isNew: false }, []];

    registry.requireWritable(subject);
    if (all.length >= MAX_VERSIONS)
      throw notPermitted(`A subject can have ${MAX_VERSIONS} versions. Delete some permanently.`);
    const next = (all.at(-1)?.version ?? 0) + 1;
    if (registry.modeOf(subject) === "IMPORT") checkImport(registry, offer, known);
    else {
      if (offer.id !== undefined) throw notPermitted(`Subject '${subject}' is not in import mode.`);
      if ((offer.version ?? next) !== next) throw new InvalidSchema(`Its version is not the next one, ${next}.`);
      const deleted = known.references.find((reference) => state.versionAt(reference)?.isDeleted);
      if (deleted)
        throw new InvalidSchema(`It refers to version ${deleted.version} of ${deleted.subject}, which is deleted.`);
      const reasons = await registry.incompatibilities(subject, parsed, live);
      if (reasons.length > 0) {
        const level = registry.levelOf(subject);
        throw new RegistryError(
          "INCOMPATIBLE",
          `Schema being registered is incompatible with an earlier schema for subject "${subject}" (${level}), details: [${reasons.join("; ")}]`,
        );
      }
    }

    const twin = state.idsByNormal
      .all(known.normal)
      .find((id) => areOne(registry.schemaOf({ id }), known, offer.normalize));
    const version = {
      subject,
      version: offer.version ?? next,
      id: offer.id ?? twin ?? state.lastId + 1,
      isDeleted: false,
    };
    if (Math.max(version.id, version.version) > MAX_ID) throw notPermitted("No id or version number is left.");
    const changes: Change[] = [versionRecord(version), record("last-id", Math.max(state.lastId, version.id))];
    if (!state.schemas.has(version.id)) changes.push(record(`schema/${version.id}`, known));
    return [{ version, isNew: true }, changes];
  });
}

function checkImport({ state }: Registry, { subject, id, version }: Offer, known: KnownSchema): void {
  if (id === undefined) throw notPermitted(`Subject '${subject}' is in import mode, so a schema needs its id.`);
  if ((state.used.get(id) ?? known.normal) !== known.normal)
    throw notPermitted(`The id ${id} is or was another schema's.`);
  const taken = version === undefined ? undefined : state.versionAt({ subject, version });
  if (taken && taken.id !== id) throw notPermitted(`Version ${version} of '${subject}' is another schema.`);
}

const notPermitted = (message: string): RegistryError => new RegistryError("NOT_PERMITTED", message);
