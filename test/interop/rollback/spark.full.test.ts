import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../../support/scratch.ts";
import { batchOf, KEPT, wireTo } from "../../support/wire.ts";
import { startSpark } from "../tools/python-session.ts";
import { command, untilHeld } from "./operator.ts";
import { restorable } from "./restorable.ts";

const READ_ON = `
  seen = []
  options = {"kafka.bootstrap.servers": bootstrap, "subscribe": "orders", "startingOffsets": "earliest"}
  source = spark.readStream.format("kafka").options(**options, failOnDataLoss="true").load()
  sink = source.writeStream.foreachBatch(lambda rows, _: seen.extend(row.offset for row in rows.collect()))
  sink.option("checkpointLocation", checkpoint).trigger(availableNow=True).start().awaitTermination()
  seen`;

test("with failOnDataLoss, Spark goes on past an accepted loss, whether or not it had read the lost records", async () => {
  const [{ server, backUp, restore }, spark] = await Promise.all([restorable(), startSpark()]);
  onTestFinished(() => spark.stop());
  const folder = scratchFolder();
  onTestFinished(folder.remove);
  const readOn = (name: string) =>
    spark.eval(READ_ON, { bootstrap: server.bootstrap, checkpoint: `${folder.path}/${name}` });
  const wire = await wireTo(server.port);
  await wire.create("orders", 1, KEPT);
  await wire.produce("orders", batchOf(["a", "b"]));
  await backUp();
  expect(await readOn("behind")).toEqual([0, 1]);
  await wire.produce("orders", batchOf(["c", "d", "e"]));
  expect(await readOn("ahead")).toEqual([0, 1, 2, 3, 4]);

  await restore();
  await untilHeld(server, "lost offsets 2 to 4");
  await command(server, "topics", "accept-loss", "orders");
  await (await wireTo(server.port)).produce("orders", batchOf(["f"]));
  expect([await readOn("behind"), await readOn("ahead")]).toEqual([[5], [5]]);
});
