import { createHash, createHmac, randomUUID, timingSafeEqual } from "node:crypto";
import type { Directory, ScramMechanism } from "../directory.ts";
import { HASHES } from "../passwords.ts";
import { AS_ANOTHER, ESCAPED_NAME, type Exchange, flawed, isSelf, unescaped } from "./mechanism.ts";

const EXTENSIONS = "(?:,[a-zA-Z]+=[^,]*)*";
/** No mechanism with channel binding is offered, so a client may have none (n) or leave it unused (y). */
const CLIENT_FIRST = new RegExp(`^([ny],(?:a=(${ESCAPED_NAME}))?,)(n=(${ESCAPED_NAME}),r=([!-+\\--~]+)${EXTENSIONS})$`);
const CLIENT_FINAL = new RegExp(`^(c=([^,]+),r=([^,]+)${EXTENSIONS}),p=([^,]+)$`);

/** RFC 5802 and RFC 7677. */
export function scram(
  mechanism: ScramMechanism,
  directory: Pick<Directory, "scramSecret">,
  newNonce: () => string = randomUUID,
): Exchange {
  const hash = HASHES[mechanism].name;
  return async (first) => {
    const [, header, authzid = "", greeting, escapedName = "", clientNonce] = CLIENT_FIRST.exec(first) ?? [];
    if (header === undefined) return flawed("The first message is malformed, or asks for channel binding");
    const name = unescaped(escapedName);
    if (!isSelf(unescaped(authzid), name)) return flawed(AS_ANOTHER, name);
    const secret = await directory.scramSecret(name, mechanism);
    const nonce = clientNonce + newNonce();
    const challenge = `r=${nonce},s=${secret.salt.toString("base64")},i=${secret.iterations}`;

    const next: Exchange = async (final) => {
      const [, answer, binding, finalNonce, proof] = CLIENT_FINAL.exec(final) ?? [];
      if (proof === undefined) return flawed("The final message is malformed", name);
      if (binding !== Buffer.from(header).toString("base64")) return flawed("The channel binding has changed", name);
      // librdkafka before 2.6.1 puts its own nonce in front once more.
      if (finalNonce !== nonce && finalNonce !== clientNonce + nonce) return flawed("The nonce is wrong", name);
      const sign = (key: Buffer): Buffer => createHmac(hash, key).update(`${greeting},${challenge},${answer}`).digest();
      return {
        name,
        target: name,
        async verify() {
          const signature = sign(secret.storedKey);
          const clientKey = Buffer.from(proof, "base64").map((byte, at) => byte ^ (signature[at] ?? 0));
          const isProven = timingSafeEqual(createHash(hash).update(clientKey).digest(), secret.storedKey);
          const admission = isProven ? secret.admit() : undefined;
          if (!admission) return { reason: "The name or the password is wrong" };
          return { admission, reply: `v=${sign(secret.serverKey).toString("base64")}` };
        },
      };
    };
    return { challenge, next };
  };
}
