"""Copies a topic's backlog to Parquet in bounded batches, then ends. Arguments: BOOTSTRAP TOPIC OUTPUT CHECKPOINT"""

import sys

from pyspark.sql import SparkSession

bootstrap, topic, output, checkpoint = sys.argv[1:]
spark = SparkSession.builder.getOrCreate()

records = (
    spark.readStream.format("kafka")
    .option("kafka.bootstrap.servers", bootstrap)
    .option("subscribe", topic)
    .option("startingOffsets", "earliest")
    .option("maxOffsetsPerTrigger", 10000)
    .option("minPartitions", 4)
    .option("failOnDataLoss", "true")
    .option("kafka.request.timeout.ms", 60000)
    .option("kafka.session.timeout.ms", 30000)
    .load()
)

query = (
    records.selectExpr("partition", "offset", "timestamp", "CAST(value AS STRING)")
    .writeStream.format("parquet")
    .option("checkpointLocation", checkpoint)
    .trigger(availableNow=True)
    .start(output)
)
query.awaitTermination()
