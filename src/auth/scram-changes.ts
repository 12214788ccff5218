// Kafka's rules for describing and altering SCRAM credentials (KIP-554).
import { type Refusal, refuse } from "../base/refusal.ts";
import type { ScramMechanism } from "./directory.ts";
import { HASHES, MAX_ITERATIONS, MIN_ITERATIONS, type ScramSecrets, scramSecretOf } from "./passwords.ts";

const MAX_SALT_BYTES = 1024;

export interface ScramUpsert {
  readonly mechanism: ScramMechanism;
  readonly iterations: number;
  readonly salt: Uint8Array;
  readonly saltedPassword: Uint8Array;
}

export type ScramRefusal = Refusal<
  "CLUSTER_AUTHORIZATION_FAILED" | "DUPLICATE_RESOURCE" | "RESOURCE_NOT_FOUND" | "UNACCEPTABLE_CREDENTIAL"
>;

export type ScramSummary = Pick<ScramUpsert, "mechanism" | "iterations">;

export const summaryOf = (secrets: ScramSecrets): ScramSummary[] =>
  Object.entries(secrets).map(([key, { iterations }]) => ({ mechanism: key as ScramMechanism, iterations }));

export function alteredSecrets(
  before: ScramSecrets,
  upserts: readonly ScramUpsert[],
  deletions: readonly ScramMechanism[],
): ScramSecrets | ScramRefusal {
  const touched = [...upserts.map(({ mechanism }) => mechanism), ...deletions];
  if (new Set(touched).size < touched.length) {
    return refuse("DUPLICATE_RESOURCE", "One request cannot alter a credential twice.");
  }
  const secrets = { ...before };
  for (const mechanism of deletions) {
    if (!secrets[mechanism]) return refuse("RESOURCE_NOT_FOUND", `The user has no ${mechanism} credential.`);
    delete secrets[mechanism];
  }
  for (const upsert of upserts) {
    const objection = objectionTo(upsert);
    if (objection !== undefined) return refuse("UNACCEPTABLE_CREDENTIAL", objection);
    secrets[upsert.mechanism] = scramSecretOf(upsert.mechanism, upsert);
  }
  return secrets;
}

function objectionTo({ mechanism, iterations, salt, saltedPassword }: ScramUpsert): string | undefined {
  if (iterations < MIN_ITERATIONS || iterations > MAX_ITERATIONS) {
    return `Iterations must be from ${MIN_ITERATIONS} to ${MAX_ITERATIONS}.`;
  }
  if (salt.length === 0 || salt.length > MAX_SALT_BYTES) return `The salt must have 1 to ${MAX_SALT_BYTES} bytes.`;
  const { bytes } = HASHES[mechanism];
  return saltedPassword.length === bytes ? undefined : `The salted password of ${mechanism} has ${bytes} bytes.`;
}
