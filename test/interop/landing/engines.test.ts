// Tables that `korvet serve` lands, as Spark and deltalake see them. One Spark session serves all.
import { afterAll, beforeAll, describe } from "vitest";
import { startDeltalake, startSpark } from "../tools/python-session.ts";
import { Lake } from "./lake.ts";
import { startProducers } from "./producer.ts";
import { reading } from "./reading.ts";
import { PLACES, type Rig } from "./rig.ts";
import { sharing } from "./sharing.ts";
import { streaming } from "./streaming.ts";
import { azuriteWarehouse, folderWarehouse, gcsWarehouse, minioWarehouse, within } from "./warehouses.ts";

const rig = { lakes: {} } as Rig;
const started: { stop(): unknown }[] = [];

async function kept<T extends { stop(): unknown }>(starting: T | Promise<T>) {
  const it = await starting;
  started.unshift(it);
  return it;
}

beforeAll(async () => {
  const minio = await kept(minioWarehouse());
  rig.producers = await kept(startProducers());
  rig.deltalake = await kept(startDeltalake());
  const warehouses = {
    "a folder": folderWarehouse,
    MinIO: () => within(minio, "warehouse"),
    Azurite: azuriteWarehouse,
    "the GCS emulator": gcsWarehouse,
  };
  const startLakes = async () => {
    for (const place of PLACES) {
      rig.lakes[place] = await kept(Lake.start(rig.producers, await kept(warehouses[place]())));
    }
  };
  [rig.spark] = await Promise.all([kept(startSpark({ s3: minio })), startLakes()]);
});

afterAll(async () => {
  for (const it of started) await it.stop();
});

describe("reading", () => reading(rig));
describe("streaming", () => streaming(rig));
describe("sharing a table with Spark", () => sharing(rig));
