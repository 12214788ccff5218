"""Prints a topic's records as they arrive. Arguments: BOOTSTRAP TOPIC"""

import sys

from pyspark.sql import SparkSession

bootstrap, topic = sys.argv[1:]
spark = SparkSession.builder.getOrCreate()

records = (
    spark.readStream.format("kafka")
    .option("kafka.bootstrap.servers", bootstrap)
    .option("subscribe", topic)
    .option("startingOffsets", "earliest")
    .load()
)

query = (
    records.selectExpr("partition", "offset", "CAST(key AS STRING)", "CAST(value AS STRING)")
    .writeStream.format("console")
    .option("truncate", "false")
    .start()
)
query.awaitTermination()
