"""Prints a topic's records from a time on. Arguments: BOOTSTRAP TOPIC TIME, such as 2026-03-01T09:30:00+00:00"""

import sys
from datetime import datetime

from pyspark.sql import SparkSession

bootstrap, topic, time = sys.argv[1:]
spark = SparkSession.builder.getOrCreate()

records = (
    spark.readStream.format("kafka")
    .option("kafka.bootstrap.servers", bootstrap)
    .option("subscribe", topic)
    .option("startingTimestamp", round(datetime.fromisoformat(time).timestamp() * 1000))
    # Without this, one partition with no record since that time fails the query.
    .option("startingOffsetsByTimestampStrategy", "latest")
    .load()
)

query = (
    records.selectExpr("partition", "offset", "CAST(value AS STRING)")
    .writeStream.format("console")
    .option("truncate", "false")
    .start()
)
query.awaitTermination()
