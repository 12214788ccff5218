import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { exportJWK, generateKeyPair, SignJWT } from "jose";

/** librdkafka logs in again at nine tenths of this, and the last tenth must outlast a stall of the machine. */
export const TOKEN_SECONDS = 25;

/** A mock with `/keys`, and `/token` for the client-credentials grant. A token names the client, and is short-lived. */
export async function startIdentityProvider() {
  const { publicKey, privateKey } = await generateKeyPair("RS256");
  const header = { alg: "RS256", kid: "only" };
  const keys = [{ ...(await exportJWK(publicKey)), ...header }];
  const tokenFor = (authorization: string) =>
    new SignJWT({ sub: atob(authorization.replace("Basic ", "")).split(":")[0], iss: url, aud: "korvet" })
      .setProtectedHeader(header)
      .setIssuedAt()
      .setExpirationTime(`${TOKEN_SECONDS}s`)
      .sign(privateKey);
  const answer = async ({ url, headers }) =>
    url === "/keys" ? { keys } : { access_token: await tokenFor(headers.authorization), token_type: "Bearer" };

  const server = createServer((request, response) => {
    response.setHeader("content-type", "application/json");
    void answer(request as Required<typeof request>).then((body) => response.end(JSON.stringify(body)));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, stop: () => server.close().closeAllConnections() };
}
