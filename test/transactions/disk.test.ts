import { afterAll, beforeAll } from "vitest";
import { KorvetServer } from "../support/korvet-server.ts";
import { restartScenarios } from "./restarts.ts";
import { transactionScenarios } from "./scenarios.ts";

let server: KorvetServer;
beforeAll(async () => {
  server = await KorvetServer.start();
});
afterAll(() => server.remove());

transactionScenarios(() => server.port);
restartScenarios(() => server);
