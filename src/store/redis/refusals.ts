import { codeOf, messageOf } from "../../base/errors.ts";
import { UserError } from "../../base/user-error.ts";
import { StoreError } from "../store-error.ts";
import type { Address } from "./address.ts";
import { replyOf } from "./connection.ts";
import type { Keys } from "./keys.ts";
import { rightsFix } from "./rights.ts";

/** Words a failed attempt to connect for the person who can put it right. */
export function refusalOf(error: unknown, address: Address, keys: Keys): UserError {
  if (error instanceof UserError) return error;
  const redis = `Redis at ${address.shown}`;
  const reply = replyOf(error);
  if (reply !== undefined) return refusalOfReply(reply, redis, keys);

  const cause = (error instanceof StoreError && error.cause) || error;
  const code = codeOf(cause);
  // When a name has several addresses, Node.js reports their failures with a code and no message.
  const reason = messageOf(cause).trim() || String(code);
  if (code === "ERR_TLS_CERT_ALTNAME_INVALID") {
    return new UserError(
      `The certificate of ${redis} is for another host: ${reason}`,
      "Use a host name from the certificate in KORVET_REDIS_URI.",
    );
  }
  if (/certificate required/i.test(reason)) {
    return new UserError(
      `${redis} demands a client certificate, which Korvet does not send.`,
      'Set "tls-auth-clients no" on Redis, and log in with a password.',
    );
  }
  if (/certificate/i.test(reason)) {
    return new UserError(
      `The certificate of ${redis} is not trusted: ${reason}.`,
      "Set KORVET_REDIS_CA_FILE to a PEM file with the certificate of the authority that signed it, or renew it if it has expired.",
    );
  }
  const scheme = address.tls
    ? 'Use redis:// if that port has no TLS; if it has, Redis needs "tls-auth-clients no".'
    : "Use rediss:// if that port has TLS.";
  return new UserError(
    `Cannot reach ${redis}: ${reason}.`,
    `Start Redis, or correct the host and port in KORVET_REDIS_URI. ${scheme}`,
  );
}

function refusalOfReply(reply: string, redis: string, keys: Keys): UserError {
  // These replies are not quoted, as an unknown-command error repeats its arguments: here, the password.
  if (/^ERR.*\bAUTH\b/.test(reply)) {
    return new UserError(`${redis} takes no password.`, "Take the user and password out of KORVET_REDIS_URI.");
  }
  if (/^(WRONGPASS|NOAUTH)/.test(reply)) {
    return new UserError(
      reply.startsWith("NOAUTH") ? `${redis} needs a password.` : `${redis} refused the user or password.`,
      "Set KORVET_REDIS_URI to redis://USER:PASSWORD@HOST:PORT, or redis://:PASSWORD@HOST:PORT for the default user. " +
        "In a password, write % / ? # as %25 %2F %3F %23.",
    );
  }
  const problem = `${redis} answered: ${reply}`;
  if (reply.startsWith("NOPERM")) return new UserError(problem, rightsFix(keys));
  if (/DB index|SELECT/.test(reply)) return new UserError(problem, "Take the database number out of KORVET_REDIS_URI.");
  if (reply.startsWith("WRONGTYPE")) return new UserError(problem, "Set KORVET_NAMESPACE to a prefix that is unused.");
  return new UserError(problem, "Put that right on Redis; its log may say more.");
}
