import { createHash, randomBytes } from "node:crypto";
import { ApiError } from "../base/api-error.ts";

const MAX_TOKENS_OF_A_USER = 100;

/** What is kept of a token. */
export interface TokenRecord {
  readonly id: string;
  readonly hash: string;
  readonly comment?: string;
  readonly createdAtMs: number;
  readonly expiresAtMs?: number;
  /** The id of the same user's token with which this one was made. */
  readonly parent?: string;
}

/** The prefix lets scanners find a leaked token, and keeps one from starting with a dash. */
export const newToken = (): string => `korvet_${randomBytes(32).toString("base64url")}`;

export const isToken = (text: string): boolean => /^korvet_[\w-]{43}$/.test(text);

/** A token has 256 random bits, so a fast hash with no salt is enough. */
export const hashToken = (token: string): string => createHash("sha256").update(token).digest("base64url");

export const isLive = ({ expiresAtMs = Infinity }: TokenRecord, nowMs: number): boolean => nowMs < expiresAtMs;

/** A user's live tokens with one more, if there is room for it and its parent is still among them. */
export function withToken(tokens: readonly TokenRecord[], token: TokenRecord): TokenRecord[] {
  if (token.parent !== undefined && !tokens.some(({ id }) => id === token.parent)) {
    throw new ApiError("UNAUTHENTICATED", "The token in use has just been revoked.", "Use another.");
  }
  if (tokens.length < MAX_TOKENS_OF_A_USER) return [...tokens, token];
  throw new ApiError("RESOURCE_EXHAUSTED", `A user can have ${MAX_TOKENS_OF_A_USER} tokens.`, "Revoke one first.");
}

/** The tokens that remain once this one and all that were made with it are gone. A parent comes before its children. */
export function withoutFamily(tokens: readonly TokenRecord[], id: string): TokenRecord[] {
  const family = new Set<string | undefined>([id]);
  for (const token of tokens) if (family.has(token.parent)) family.add(token.id);
  return tokens.filter((token) => !family.has(token.id));
}
