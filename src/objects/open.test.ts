// What no emulator does, played by a scripted server on loopback.
import { createServer, type RequestListener } from "node:http";
import { inspect } from "node:util";
import { expect, test } from "vitest";
import { listenOnLoopback } from "../../test/support/loopback.ts";
import { ManualClock } from "../../test/support/manual-clock.ts";
import { keysIn } from "../../test/support/objects-contract.ts";
import { UserError } from "../base/user-error.ts";
import { objectOpener, passageOpener, STORAGE_VARIABLES } from "./open.ts";

const PATIENCE = { silenceMs: 20_000, retryWaitsMs: [1, 1] };
const AWS_KEYS = { AWS_ACCESS_KEY_ID: "id", AWS_SECRET_ACCESS_KEY: "hunter2", AWS_EC2_METADATA_DISABLED: "true" };
const AZURE_URL = "abfss://lake@acct.dfs.core.windows.net";
const BYTES = Buffer.from("commit");

async function serve(answer: RequestListener) {
  const server = createServer((request, reply) => request.resume().on("end", () => answer(request, reply)));
  return { server, endpoint: `http://127.0.0.1:${await listenOnLoopback(server)}` };
}

async function s3On(answer: RequestListener) {
  return objectOpener(
    { ...AWS_KEYS, AWS_ENDPOINT_URL_S3: `${(await serve(answer)).endpoint}/\r` },
    PATIENCE,
  )("s3://lake/t");
}

/** Answers each request with the next status and error code. */
function scripted(...answers: [number, string?][]): RequestListener {
  return (_, reply) => {
    const [status, code] = answers.shift()!;
    reply.writeHead(status).end(code && `<Error><Code>${code}</Code><Message>No.</Message></Error>`);
  };
}

test("a server that ignores If-None-Match is refused before it gets a commit", async () => {
  const requests: string[] = [];
  const store = await s3On((request, reply) => {
    requests.push(`${request.method} ${request.url?.replace(/draft-.*/, "")}`);
    reply.end();
  });
  const failure = { kind: "refused", message: expect.stringContaining("ignores If-None-Match") };
  await expect(store.putIfAbsent("0.json", BYTES)).rejects.toMatchObject(failure);
  expect(requests).toEqual(["PUT", "PUT", "DELETE"].map((method) => `${method} /lake/t/.korvet-`));
});

test("the probe is made once and needs no right to delete, and S3's 409 is retried", async () => {
  const probe: [number, string?][] = [[200], [412, "PreconditionFailed"], [403, "AccessDenied"]];
  const store = await s3On(scripted(...probe, [409, "ConditionalRequestConflict"], [200], [412, "PreconditionFailed"]));
  expect(await store.putIfAbsent("0.json", BYTES)).toBe("created");
  expect(await store.within("other").putIfAbsent("0.json", BYTES)).toBe("exists");
});

test("a write that is refused only on its retry may have happened", async () => {
  const store = await s3On(scripted([500, "InternalError"], [403, "AccessDenied"], [403, "AccessDenied"]));
  await expect(store.put("a", BYTES)).rejects.toMatchObject({ kind: "unavailable" });
  await expect(store.put("a", BYTES)).rejects.toMatchObject({ kind: "refused" });
});

test("a bucket's region is learned from one redirect", async () => {
  const regions: (string | undefined)[] = [];
  const store = await s3On((request, reply) => {
    regions.push(request.headers.authorization?.split("/")[2]);
    if (regions.at(-1) !== "eu-west-1") reply.writeHead(301, { "x-amz-bucket-region": "eu-west-1" });
    reply.end();
  });
  await store.put("a", BYTES);
  await store.put("b", BYTES);
  expect(regions).toEqual(["us-east-1", "eu-west-1", "eu-west-1"]);
});

test.each([
  ["", 1],
  ["localhost, 127.0.0.1", 0],
])("with NO_PROXY=%j, S3 asks HTTPS_PROXY for %i tunnels", async (NO_PROXY, count) => {
  const { server, endpoint } = await serve(() => {});
  let tunnels = 0;
  server.on("connect", (_, socket) => {
    tunnels++;
    socket.end("HTTP/1.1 407 Who are you?\r\n\r\n");
  });
  const env = { ...AWS_KEYS, AWS_ENDPOINT_URL: endpoint.replace("http", "https"), HTTPS_PROXY: endpoint, NO_PROXY };
  await expect((await objectOpener(env, PATIENCE)("s3://lake")).get("a")).rejects.toThrow("Cannot read s3://lake/a");
  expect(tunnels).toBe(count);
});

test("no key that steps up by backslashes is sent to Azure", async () => {
  const { endpoint } = await serve((_, reply) => reply.end());
  const env = { AZURE_STORAGE_ENDPOINT: `${endpoint}/acct`, AZURE_STORAGE_SAS_TOKEN: "?sig=x" };
  const store = await objectOpener(env)(`${AZURE_URL}/t`);
  await expect(store.get("..\\u\\x")).rejects.toThrow("could lead out");
  await expect(store.delete(["a\\..\\..\\u"])).rejects.toThrow("could lead out");
});

test("a hierarchical namespace lists as a flat one, across pages", async () => {
  const blob = (name: string, metadata = "") =>
    `<Blob><Name>${name}</Name><Properties><Last-Modified>Mon, 01 Jan 2024 00:00:00 GMT</Last-Modified>
     <Content-Length>0</Content-Length></Properties><Metadata>${metadata}</Metadata></Blob>`;
  const pages = [
    `<Blobs>${blob("t/a", "<hdi_isfolder>true</hdi_isfolder>")}${blob("t/a/x")}</Blobs><NextMarker>2</NextMarker>`,
    `<Blobs>${blob("t/a-1")}${blob("t/a-2")}</Blobs><NextMarker/>`,
  ];
  const starts: (string | null)[] = [];
  const { endpoint } = await serve((request, reply) => {
    const query = new URL(request.url!, endpoint).searchParams;
    starts.push(query.get("startFrom"));
    reply.setHeader("content-type", "application/xml");
    reply.end(`<EnumerationResults>${pages[query.has("marker") ? 1 : 0]}</EnumerationResults>`);
  });
  const env = { AZURE_STORAGE_ENDPOINT: `${endpoint}/acct`, AZURE_STORAGE_SAS_TOKEN: "?sig=x" };
  const store = await objectOpener(env)(`${AZURE_URL}/t`);
  expect(await keysIn(store)).toEqual(["a-1", "a-2", "a/x"]);
  expect(await keysIn(store, "", "a-1")).toEqual(["a-2", "a/x"]);
  expect(starts).toEqual([null, null, "t/a", "t/a"]);
});

test.each([
  ["s3://lake", "AWS_ENDPOINT_URL"],
  [AZURE_URL, "AZURE_STORAGE_ENDPOINT"],
  ["gs://lake", "GOOGLE_STORAGE_ENDPOINT"],
])("%s survives an error whose body is cut", async (url, variable) => {
  const { endpoint } = await serve((_, reply) => {
    reply.writeHead(404, { "content-length": 100 }).write("Serv", () => setTimeout(() => reply.destroy(), 20));
  });
  const env = { ...AWS_KEYS, AZURE_STORAGE_SAS_TOKEN: "sig=x", [variable]: `${endpoint}/acct` };
  // Google's SDK does not notice the cut, and falls silent.
  const store = await objectOpener(env, { silenceMs: 500, retryWaitsMs: [] })(url);
  const outcomes = await Promise.allSettled([store.get("a"), store.put("a", BYTES), keysIn(store)]);
  expect(outcomes).toMatchObject(Array(3).fill({ reason: { kind: "unavailable" } }));
});

test.each([
  ["s3://lake/t", (id) => ({ kind: "s3", accessKeyId: id, secretAccessKey: "secret" })],
  [`${AZURE_URL}/t`, (id) => ({ kind: "azure", sas: `?sig=${id}` })],
  ["gs://lake/t", (id) => ({ kind: "gcs", token: id })],
])("%s is reached with given keys, then with renewed ones, and never with the process's", async (location, keysOf) => {
  const used: string[] = [];
  const { endpoint } = await serve((request, reply) => {
    used.push(/given\d/.exec(`${request.url} ${request.headers.authorization}`)?.[0]);
    reply.writeHead(location.startsWith("abfss") ? 202 : 204).end();
  });
  const clock = new ManualClock();
  let count = 0;
  const renew = async () => {
    if (++count === 3) throw new UserError("The right is gone.", "Grant it.");
    const keys = { ...keysOf(`given${count}`), endpoint: `${endpoint}/acct`, expiresMs: clock.nowMs() + 3.6e6 };
    return count === 4 ? { location } : { location, keys };
  };
  const store = await passageOpener({ ...AWS_KEYS, AZURE_STORAGE_SAS_TOKEN: "sig=own" }, clock, PATIENCE)(renew);
  await store.delete(["a"]);
  await clock.advance(3.6e6);
  await store.delete(["a"]);
  await clock.advance(3.6e6);
  const refusal = (words: string) => ({ kind: "refused", message: expect.stringContaining(words) });
  await expect(store.get("a")).rejects.toMatchObject(refusal("The right is gone. Grant it."));
  await expect(store.put("a", BYTES)).rejects.toMatchObject(refusal("another location or credential"));
  expect(used).toEqual(["given1", "given2"]);
});

const ENDPOINT = "http://127.0.0.1:1";
const connectionTo = (account: string) =>
  `DefaultEndpointsProtocol=http;AccountName=${account};AccountKey=hunter2;BlobEndpoint=${ENDPOINT}/${account}`;

test.each([
  ["s3://lake", { ...AWS_KEYS, AWS_ENDPOINT_URL: "127.0.0.1:9000" }, "AWS_ENDPOINT_URL is not the URL"],
  ["s3://lake", { ...AWS_KEYS, AWS_ENDPOINT_URL: "http://me:hunter2@127.0.0.1" }, "AWS_ENDPOINT_URL is not the URL"],
  ["s3://lake", { AWS_SECRET_ACCESS_KEY: "hunter2", AWS_ENDPOINT_URL: ENDPOINT }, "Only one of"],
  ["s3://lake--use1-az4--x-s3", { ...AWS_KEYS, AWS_ENDPOINT_URL: ENDPOINT }, "directory bucket"],
  [AZURE_URL, { AZURE_STORAGE_CONNECTION_STRING: "hunter2" }, "not a storage connection string"],
  [AZURE_URL, { AZURE_STORAGE_CONNECTION_STRING: connectionTo("other") }, "storage account other, not acct"],
  [AZURE_URL, { AZURE_STORAGE_KEY: "hunter2", AZURE_STORAGE_ACCOUNT: "other" }, "storage account other, not acct"],
])("%s is not opened with %j", async (url, env, problem) => {
  const error = await objectOpener(env)(url).catch((error) => error);
  expect(error).toMatchObject({ name: "UserError", message: expect.stringContaining(problem) });
  expect(inspect(error)).not.toContain("hunter2");
});

test("a child process is handed the storage variables and no others", () => {
  const wanted = ["AWS_PROFILE", "AZURE_CLIENT_ID", "GOOGLE_APPLICATION_CREDENTIALS", "https_proxy", "HOME"];
  const others = ["KORVET_ADMIN_TOKEN", "DB_PASSWORD", "NODE_OPTIONS", "MY_AWS_KEY"];
  expect([...wanted, ...others].filter((name) => STORAGE_VARIABLES.test(name))).toEqual(wanted);
});
