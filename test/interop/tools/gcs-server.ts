import { join } from "node:path";
import { freePort, isListening } from "../../support/ports.ts";
import { Program, run } from "../../support/program.ts";
import { cached } from "./install.ts";

const MODULE = "github.com/fsouza/fake-gcs-server@v1.56.1";

/** An emulator of Google Cloud Storage, with one empty bucket. It asks for no credentials. */
export async function startGcs() {
  const bin = await cached("fake-gcs-server", [MODULE], (GOBIN) => run("go", ["install", MODULE], { env: { GOBIN } }));
  const bucket = "lake";
  const port = await freePort();
  const endpoint = `http://127.0.0.1:${port}`;
  const address = ["-scheme", "http", "-host", "127.0.0.1", "-port", `${port}`, "-external-url", endpoint];
  const program = new Program(join(bin, "fake-gcs-server"), [...address, "-backend", "memory", "-log-level", "error"]);
  await program.until("it listened", () => isListening(port));
  const reply = await fetch(`${endpoint}/storage/v1/b`, { method: "POST", body: JSON.stringify({ name: bucket }) });
  if (!reply.ok) throw program.failure(`answered ${reply.status} to the making of a bucket`);
  return {
    url: `gs://${bucket}`,
    endpoint,
    port,
    env: { GOOGLE_STORAGE_ENDPOINT: endpoint },
    stop: () => program.stop("SIGKILL"),
  };
}
