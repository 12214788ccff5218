import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { wireTo } from "../../support/wire.ts";
import { type PythonSession, startDeltalake } from "../tools/python-session.ts";
import { audit, CLEAN } from "./audit.ts";
import { eventually, Lake, type Table } from "./lake.ts";
import { ACCOUNTS, type Producers, type Receipt, startProducers } from "./producer.ts";
import { readWithPyarrow } from "./readers.ts";
import { S3Faults } from "./s3-faults.ts";
import { folderWarehouse, minioWarehouse, type Warehouse, within } from "./warehouses.ts";

export const PLACES = ["a folder", "MinIO"] as const;
export const PARTITIONS = 3;

/** The programs that a file of tests with faults shares. What its methods start lasts for one test. */
export class FaultRig {
  producers: Producers;
  deltalake: PythonSession;
  #minio: Awaited<ReturnType<typeof minioWarehouse>>;

  constructor() {
    beforeAll(async () => {
      this.producers = await startProducers();
      this.deltalake = await startDeltalake();
      this.#minio = await minioWarehouse();
    });
    afterAll(() => Promise.all([this.producers?.stop(), this.deltalake?.stop(), this.#minio?.stop()]));
  }

  warehouse(place: (typeof PLACES)[number]) {
    const warehouse = place === "MinIO" ? within(this.#minio, randomUUID()) : folderWarehouse();
    onTestFinished(() => void warehouse.stop());
    return warehouse;
  }

  async lake(warehouse: Warehouse, env = {}) {
    const lake = await Lake.start(this.producers, warehouse, { KORVET_TOPICS_RETENTION_CHECK_MS: "100", ...env });
    onTestFinished(() => lake.stop());
    return lake;
  }

  /** Only the server goes through the faults. */
  async lakeBehindFaults() {
    const faults = await S3Faults.start(this.#minio.port);
    onTestFinished(() => faults.stop());
    return { faults, lake: await this.lake(this.warehouse("MinIO"), { AWS_ENDPOINT_URL: faults.endpoint }) };
  }

  rowsOf(table: Table): Promise<Receipt[]> {
    return readWithPyarrow(this.deltalake, table, ["id", "_partition", "_offset"]);
  }

  /** A producer that writes without pause to a topic that keeps nothing but what its table lacks. */
  async landedLoad(lake: Lake, topic: string, configs = {}) {
    await lake.create(topic, PARTITIONS, { "retention.ms": 1, "delta.flush.ms": 50, ...configs });
    const load = await this.producers.load(lake.server.bootstrap, topic);
    const hasLanded = (count: number) =>
      eventually(async () => {
        const report = await lake.report(topic);
        expect(report?.rows, JSON.stringify(report)).toBeGreaterThanOrEqual(count);
      });
    return {
      acknowledged: load.acknowledged,
      /** Waits until the table has a record that was not yet acknowledged at the call. */
      progress: async () => hasLanded((await load.acknowledged()) + 1),
      /** Ends the load, and waits until retention has taken every record. Only the table has them then. */
      expectEachOnce: async (othersRows: Receipt[] = []) => {
        const receipts = await load.finish();
        const client = await wireTo(lake.server.port);
        await eventually(async () => {
          let gone = 0;
          for (let partitionIndex = 0; partitionIndex < PARTITIONS; partitionIndex++) {
            gone += (await client.offsetAt(topic, -2, { partitionIndex })).offset;
          }
          expect(gone).toBe(receipts.length);
        });
        const latest = () => [...new Map(receipts.map((receipt) => [receipt.id % ACCOUNTS, receipt])).values()];
        const expected = "delta.merge.keys" in configs ? latest() : receipts;
        expect(audit([...expected, ...othersRows], await this.rowsOf(lake.table(topic)))).toEqual(CLEAN);
        await lake.reportLike(topic, { state: "following", rows: receipts.length });
        return receipts;
      },
    };
  }
}
