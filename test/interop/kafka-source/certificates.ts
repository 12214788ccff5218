import { join } from "node:path";
import { run } from "../../support/program.ts";

export const STORE_PASSWORD = "changeit";

/**
 * Fills a folder with an authority (ca.pem, trust.jks, trust.p12), a broker's certificate for 127.0.0.1 (broker.p12),
 * and a client's (client.p12, client.jks, and client.crt with client.key, whose password is the stores').
 */
export async function makeCertificates(folder: string) {
  const tool = (command: string, words: string) => run(command, words.split(/\s+/), { cwd: folder });
  const pass = `pass:${STORE_PASSWORD}`;
  const newKey = "req -x509 -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256";
  await tool("openssl", `${newKey} -nodes -subj /CN=authority -keyout ca.key -out ca.pem`);
  for (const name of ["broker", "client"]) {
    await tool(
      "openssl",
      `${newKey} -passout ${pass} -subj /CN=${name} -CA ca.pem -CAkey ca.key -keyout ${name}.key -out ${name}.crt
       -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE`,
    );
    await tool(
      "openssl",
      `pkcs12 -export -in ${name}.crt -inkey ${name}.key -passin ${pass} -passout ${pass} -out ${name}.p12`,
    );
  }
  const keytool = (words: string) =>
    tool("keytool", `-J-XX:TieredStopAtLevel=1 -noprompt -storepass ${STORE_PASSWORD} ${words}`);
  await Promise.all([
    keytool("-importcert -file ca.pem -storetype JKS -keystore trust.jks"),
    keytool("-importcert -file ca.pem -storetype PKCS12 -keystore trust.p12"),
    keytool(
      `-importkeystore -srckeystore client.p12 -srcstorepass ${STORE_PASSWORD} -deststoretype JKS -destkeystore client.jks`,
    ),
  ]);
  return (name: string) => join(folder, name);
}
