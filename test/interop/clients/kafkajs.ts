import { fileURLToPath } from "node:url";
import { driver } from "./client.ts";

const DRIVER = fileURLToPath(new URL("drivers/kafkajs-driver.js", import.meta.url));

export const kafkajs = driver(process.execPath, [DRIVER], ["gzip"]);
