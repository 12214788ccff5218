// kinesalite in this process, behind a proxy that can answer in its place.
import { once } from "node:events";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect } from "vitest";
import { npmPackage } from "../tools/install.ts";

const JSON_TYPE = { "content-type": "application/x-amz-json-1.1" };

/** A call that fails, as when a killed client's is still open at the end, loses its connection. */
export function serverOf(answer) {
  return createServer((request, response) => {
    text(request)
      .then((body) => answer(body, request, response))
      .catch(() => response.destroy());
  });
}

export async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

export async function startKinesis() {
  const home = await npmPackage("kinesalite", "3.3.3");
  const kinesalite = createRequire(join(home, "package.json"))("kinesalite");
  const server = kinesalite({ createStreamMs: 0, deleteStreamMs: 0, updateStreamMs: 0, shardLimit: 100 });
  const url = await listen(server);

  async function send(action, body) {
    const headers = {
      ...JSON_TYPE,
      "x-amz-target": `Kinesis_20131202.${action}`,
      "x-amz-date": "20260101T000000Z",
      authorization: "AWS4-HMAC-SHA256 Credential=test, SignedHeaders=host, Signature=0",
    };
    const reply = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
    return { status: reply.status, body: JSON.parse((await reply.text()) || "{}") };
  }

  const proxy = serverOf(async (json, request, response) => {
    const action = String(request.headers["x-amz-target"]).split(".")[1];
    const body = JSON.parse(json);
    const reply = kinesis.intercept(action, body, request.headers) ?? (await send(action, body));
    if (reply === "drop") response.destroy();
    else response.writeHead(reply.status, JSON_TYPE).end(JSON.stringify(reply.body));
  });

  const kinesis = {
    options: {
      format: "kinesis",
      endpointUrl: await listen(proxy),
      region: "us-east-1",
      awsAccessKey: "AKIDTEST",
      awsSecretKey: "a-secret-key",
    },
    /** Sees Korvet's calls, and may give a reply or `drop`. */
    intercept: (_action, _body, _headers) => undefined,
    async call(action, body) {
      const reply = await send(action, body);
      expect(reply.status, JSON.stringify(reply.body)).toBe(200);
      return reply.body;
    },
    /** For the calls that take effect a moment later. */
    async change(action, body) {
      await kinesis.call(action, body);
      const describe = async () => (await send("DescribeStreamSummary", { StreamName: body.StreamName })).body;
      const status = async () => (await describe()).StreamDescriptionSummary?.StreamStatus;
      await expect.poll(status).toBe(action === "DeleteStream" ? undefined : "ACTIVE");
    },
    async put(StreamName, records) {
      const Records = records.map(([PartitionKey, data]) => ({
        PartitionKey,
        Data: Buffer.from(data).toString("base64"),
      }));
      expect((await kinesis.call("PutRecords", { StreamName, Records })).FailedRecordCount).toBe(0);
    },
    stop() {
      for (const each of [proxy, server]) {
        each.closeAllConnections();
        each.close(() => {});
      }
    },
  };
  return kinesis;
}
