"""Turns JSON orders into totals in another topic. Arguments: BOOTSTRAP ORDERS_TOPIC TOTALS_TOPIC CHECKPOINT"""

import sys

from pyspark.sql import SparkSession
from pyspark.sql.functions import col, from_json, struct, to_json

bootstrap, orders_topic, totals_topic, checkpoint = sys.argv[1:]
spark = SparkSession.builder.getOrCreate()

orders = (
    spark.readStream.format("kafka")
    .option("kafka.bootstrap.servers", bootstrap)
    .option("subscribe", orders_topic)
    .option("startingOffsets", "earliest")
    .load()
    .select(from_json(col("value").cast("string"), "id LONG, quantity INT, price_cents LONG").alias("order"))
    .select("order.*")
)

totals = orders.select(
    col("id").cast("string").alias("key"),
    to_json(struct("id", (col("quantity") * col("price_cents")).alias("total_cents"))).alias("value"),
)

query = (
    totals.writeStream.format("kafka")
    .option("kafka.bootstrap.servers", bootstrap)
    .option("topic", totals_topic)
    .option("checkpointLocation", checkpoint)
    .start()
)
query.awaitTermination()
