"""confluent-kafka, which wraps librdkafka."""

import json
import signal
import sys
import threading
import time

from confluent_kafka import Consumer, KafkaException, Producer


def transactor(bootstrap, topic, transactional_id):
    def send(value):
        for partition in range(4):
            producer.produce(topic, value, "key", partition)
        # This raises a fatal error. Any other failed write makes the commit fail.
        producer.flush()

    producer = Producer(
        {"bootstrap.servers": bootstrap, "transactional.id": transactional_id, "reconnect.backoff.max.ms": 500}
    )
    orders = {
        "begin": producer.begin_transaction,
        "commit": producer.commit_transaction,
        "abort": producer.abort_transaction,
        "send": send,
    }
    producer.init_transactions()
    print("ok", flush=True)
    for line in sys.stdin:
        order, *arguments = line.split()
        try:
            orders[order](*arguments)
            print("ok", flush=True)
        except KafkaException as failure:
            print(f"failed: {failure}", flush=True)


def report(kind, topic, partition, **details):
    event = {"kind": kind, "topic": topic, "partition": partition, "atMicros": time.time_ns() // 1000}
    print(json.dumps(event | details), flush=True)


def member(bootstrap, group, settings, subscription):
    def reporter(kind, delay_seconds=0):
        def callback(_consumer, partitions):
            time.sleep(delay_seconds)
            for each in partitions:
                report(kind, each.topic, each.partition)

        return callback

    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    consumer = Consumer(
        {"bootstrap.servers": bootstrap, "group.id": group, "enable.auto.offset.store": False}
        | dict(setting.split("=") for setting in settings.split(","))
    )
    # Letting go slowly gives a broker that does not wait the time to hand the partitions on too soon.
    on_revoke = reporter("revoked", delay_seconds=0.7)
    consumer.subscribe([subscription], on_assign=reporter("assigned"), on_revoke=on_revoke, on_lost=reporter("lost"))
    while not stopping.is_set():
        message = consumer.poll(0.1)
        if message is None:
            continue
        if message.error():
            raise KafkaException(message.error())
        report("record", message.topic(), message.partition(), offset=message.offset(), key=message.key().decode())
        consumer.store_offsets(message)
    consumer.close()


{"transactor": transactor, "member": member}[sys.argv[1]](*sys.argv[2:])
