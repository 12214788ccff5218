"""A long-lived Spark driver that takes orders from the tests, since starting Spark costs more than most scenarios.

A POST to /NAME on the loopback port given as the argument calls the command of that name with the JSON body as its
arguments. The driver ends when its stdin closes.
"""

import json
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from pyspark.sql import SparkSession
from pyspark.sql.functions import expr

spark = SparkSession.builder.getOrCreate()
streams = {}
commands = {}


def command(function):
    commands[function.__name__] = function
    return function


def rows_of(frame):
    if "timestamp" in frame.columns:
        frame = frame.withColumn("timestamp", expr("unix_millis(timestamp)"))
    return [row.asDict(recursive=True) for row in frame.withColumn("task", expr("spark_partition_id()")).collect()]


def describe(error):
    """The error's text, after the names of the Kafka connector's error conditions among its causes."""
    conditions = []
    cause = getattr(error, "java_exception", None) or getattr(error, "_origin", None)
    while cause is not None:
        if cause.getClass().getSimpleName() == "KafkaIllegalStateException":
            conditions.append(f"[{cause.getCondition()}] ")
        cause = cause.getCause()
    return f"{''.join(conditions)}{type(error).__name__}: {error}"


class Stream:
    """A streaming query, and its rows if they come to this driver."""

    def __init__(self):
        self.query = None
        self.rows = []
        self.is_held = False
        self.released = threading.Event()

    def take(self, frame, _batch_id):
        try:
            self.rows += rows_of(frame)
        except Exception as error:
            # Only text gets from here back into Spark.
            raise RuntimeError(describe(error)) from None
        self.is_held = True
        self.released.wait()
        self.is_held = False

    def register(self, query):
        self.query = query
        streams[str(query.runId)] = self
        return str(query.runId)


@command
def configure(name, value):
    spark.conf.set(name, value)


@command
def read(format, options):
    return rows_of(spark.read.format(format).options(**options).load())


@command
def write(sql, options):
    spark.sql(sql).write.format("kafka").options(**options).save()


@command
def start(options, checkpoint, available_now, held):
    stream = Stream()
    if not held:
        stream.released.set()
    writer = spark.readStream.format("kafka").options(**options).load().writeStream
    if available_now:
        writer = writer.trigger(availableNow=True)
    return stream.register(writer.foreachBatch(stream.take).option("checkpointLocation", checkpoint).start())


@command
def start_example(path, args):
    """Runs the file as a main program, up to the point where its variable `query` holds a started query."""
    scope = {"__name__": "__main__"}
    sys.argv = [path, *args]
    job = threading.Thread(target=exec, args=(compile(Path(path).read_text(), path, "exec"), scope), daemon=True)
    job.start()
    while job.is_alive() and "query" not in scope:
        time.sleep(0.02)
    return Stream().register(scope["query"])


@command
def is_held(id):
    return streams[id].is_held


@command
def release(id):
    streams[id].released.set()


@command
def drain(id):
    # The first call can be answered by an offset lookup that began before it.
    streams[id].query.processAllAvailable()
    streams[id].query.processAllAvailable()


@command
def finish(id):
    streams[id].query.awaitTermination()


@command
def rows(id):
    return list(streams[id].rows)


@command
def batch_sizes(id):
    progress = [json.loads(each.json()) for each in streams[id].query._jsq.recentProgress()]
    return [each["numInputRows"] for each in progress if "addBatch" in each["durationMs"]]


@command
def stop(id):
    streams[id].released.set()
    streams[id].query.stop()


@command
def stop_all():
    for id in list(streams):
        stop(id)
    streams.clear()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        arguments = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        try:
            reply = {"result": commands[self.path[1:]](**arguments)}
        except Exception as error:
            reply = {"error": describe(error)}
        self.send_response(200)
        self.end_headers()
        # Latin-1 gives each byte a character of its own.
        self.wfile.write(json.dumps(reply, default=lambda binary: binary.decode("latin-1")).encode())

    def log_message(self, *_):
        pass


server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(f"Spark {spark.version} is ready", flush=True)
sys.stdin.read()
