// The client's side of SCRAM (RFC 5802). Like Kafka, it takes a password as UTF-8, without SASLprep.
import { createHash, createHmac, pbkdf2 } from "node:crypto";
import { promisify } from "node:util";
import { UserError } from "../base/user-error.ts";

interface ScramLogin {
  readonly hash: "sha256" | "sha512";
  readonly username: string;
  readonly password: string;
  readonly nonce: string;
  readonly isDelegationToken?: boolean;
}

const NO_CHANNEL_BINDING = "n,,";
const MIN_ITERATIONS = 4096;
const MAX_ITERATIONS = 1_000_000;

/** `exchange` sends a message and gives the server's answer. */
export async function scram(login: ScramLogin, exchange: (message: string) => Promise<string>): Promise<void> {
  const { hash, username, password, nonce, isDelegationToken } = login;
  const hmac = (key: Buffer, text: string): Buffer => createHmac(hash, key).update(text).digest();

  const name = username.replaceAll("=", "=3D").replaceAll(",", "=2C");
  const greeting = `n=${name},r=${nonce}${isDelegationToken ? ",tokenauth=true" : ""}`;
  const challenge = await exchange(NO_CHANNEL_BINDING + greeting);
  const [, fullNonce = "", salt = "", count] = /^r=([^,]+),s=([^,]+),i=(\d+)/.exec(challenge) ?? [];
  const iterations = Number(count);
  if (!fullNonce.startsWith(nonce)) throw untrusted("its challenge is not for this login");
  if (iterations < MIN_ITERATIONS || iterations > MAX_ITERATIONS) {
    throw untrusted(`it asks for ${iterations} iterations, outside ${MIN_ITERATIONS} to ${MAX_ITERATIONS}`);
  }

  const keyBytes = createHash(hash).digest().length;
  const salted = await promisify(pbkdf2)(password, Buffer.from(salt, "base64"), iterations, keyBytes, hash);
  const answer = `c=${btoa(NO_CHANNEL_BINDING)},r=${fullNonce}`;
  const transcript = `${greeting},${challenge},${answer}`;
  const clientKey = hmac(salted, "Client Key");
  const signature = hmac(createHash(hash).update(clientKey).digest(), transcript);
  const proof = Buffer.from(clientKey.map((byte, at) => byte ^ signature.readUInt8(at)));

  const [verdict] = (await exchange(`${answer},p=${proof.toString("base64")}`)).split(",");
  if (verdict !== `v=${hmac(hmac(salted, "Server Key"), transcript).toString("base64")}`) {
    throw untrusted("it did not prove that it knows the password");
  }
}

function untrusted(reason: string): UserError {
  return new UserError(`The broker cannot be trusted with a SCRAM login: ${reason}.`, "Check the broker's address.");
}
