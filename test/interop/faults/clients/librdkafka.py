"""The fault test's clients in librdkafka. They print the operations of ../history.ts, one to a line.

Usage: PROGRAM BOOTSTRAP TOKEN ROLE... A line on stdin stops the writers; the end of stdin stops the rest.
"""

import faulthandler
import itertools
import json
import os
import random
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaException, Producer, TopicPartition

TOPIC, PARTITIONS = "events", 6
bootstrap, token, *roles = sys.argv[1:]
stopped, output = threading.Event(), threading.Lock()


def now():
    return time.monotonic() * 1000


def note(kind, client, start_ms, outcome, **more):
    line = json.dumps({"type": kind, "client": client, "startMs": start_ms, "endMs": now(), "outcome": outcome, **more})
    with output:
        print(line, flush=True)


def every(pause_s):
    for number in itertools.count(1):
        if stopped.wait(pause_s):
            return
        yield number


def settings(name, more):
    return {
        "bootstrap.servers": bootstrap,
        "client.id": name,
        "security.protocol": "SASL_PLAINTEXT",
        "sasl.mechanism": "PLAIN",
        "sasl.username": "admin",
        "sasl.password": token,
        "socket.timeout.ms": 4000,
        "reconnect.backoff.max.ms": 300,
        "retry.backoff.max.ms": 300,
        "topic.metadata.refresh.interval.ms": 2000,
        "enable.metrics.push": False,
        # For a failing run's folder.
        "debug": "topic,cgrp,eos",
        **more,
    }


def send(producer, name, number, transaction=0):
    start_ms, value, partition = now(), f"{name}/{number}/{'x' * random.randrange(40)}", random.randrange(PARTITIONS)
    sent = {"number": number, "partition": partition, "value": value, "transaction": transaction}

    def delivered(error, message):
        if error:
            note("send", name, start_ms, "unknown", error=error.name(), **sent)
        else:
            note("send", name, start_ms, "ok", offset=message.offset(), **sent)

    note("send", name, start_ms, "unknown", **sent)
    producer.produce(TOPIC, value, partition=partition, on_delivery=delivered)


def produce(name="librdkafka-producer"):
    producer = Producer(settings(name, {"enable.idempotence": True, "compression.type": "lz4"}))
    for number in every(0.1):
        send(producer, name, number)
        producer.poll(0)
    producer.flush()


def initialized(name):
    """A producer that has fenced the earlier ones and ended their transaction."""
    while True:
        # It outwaits every pause, so that no EndTxn is left behind its retry: see docs/transactions.md.
        timeouts = {"transaction.timeout.ms": 10000, "socket.timeout.ms": 9900}
        producer = Producer(settings(name, {"transactional.id": name, **timeouts}))
        try:
            producer.init_transactions(10)
            producer.list_topics(TOPIC, 10)
            return producer
        except KafkaException:
            time.sleep(0.2)


def send_offset(producer, name, number, group):
    """Gives up on a call that has outlasted its own timeout and that of its last request.

    If librdkafka has dropped the broker that it last knew as the group's coordinator, it sends nothing and waits for that
    broker, with no time limit (librdkafka#5511 and #5456).
    """
    start_ms, offsets = now(), [TopicPartition(TOPIC, 0, number)]
    try:
        ThreadPoolExecutor(1).submit(producer.send_offsets_to_transaction, offsets, group.consumer_group_metadata(), 10).result(21)
    except TimeoutError:
        note("stuck", name, start_ms, "ok")
        raise


def transact(name="librdkafka-transactor"):
    """Transaction N also commits the offset N for the group of the client's name."""
    producer, group, sent = initialized(name), Consumer(settings(name, {"group.id": name})), itertools.count(1)
    for number in every(0.3):
        start_ms = now()
        # It cannot commit until it asks to.
        note("transaction", name, start_ms, "failed", number=number)
        try:
            producer.begin_transaction()
            for _ in range(random.randint(2, 4)):
                send(producer, name, next(sent), number)
            send_offset(producer, name, number, group)
            producer.flush(10)
            if random.randrange(4):
                note("transaction", name, start_ms, "unknown", number=number)
                producer.commit_transaction(10)
                note("transaction", name, start_ms, "ok", number=number)
            else:
                producer.abort_transaction(10)
        # A fatal error that comes while a delivery is reported arrives as a SystemError.
        except (KafkaException, SystemError, TimeoutError) as error:
            print(name, number, error, file=sys.stderr)
            del producer
            producer = initialized(name)
        try:
            start_ms, (found,) = now(), group.committed([TopicPartition(TOPIC, 0)], 2)
            if not found.error:
                note("offset", name, start_ms, "ok", number=max(found.offset, 0))
        except KafkaException:
            pass


def read_while_alive(name, reads, more, offsets):
    """Reads from `offsets` and advances them. Gives the consumer back only if librdkafka's main thread has stopped.

    That thread can deadlock as it drops a broker (librdkafka#5476). It reports statistics by a timer whatever the
    brokers do or leave undone, so a consumer that a broker stalls is not given up.
    """
    reports = []
    isolation = "read_uncommitted" if reads == "uncommitted" else "read_committed"
    defaults = {"group.id": name, "enable.auto.commit": False, "auto.offset.reset": "earliest", "check.crcs": True}
    pulse = {"statistics.interval.ms": 2000, "stats_cb": reports.append}
    consumer = Consumer(settings(name, {**defaults, **pulse, "isolation.level": isolation, **more}))
    if reads == "group":
        consumer.subscribe([TOPIC])
    else:
        consumer.assign([TopicPartition(TOPIC, index, offset) for index, offset in enumerate(offsets)])
    # Turns are counted rather than seconds, which also pass while this whole process is held up.
    silent_turns = 0
    while silent_turns < 75:
        start_ms, polled = now(), consumer.consume(500, 0.2)
        for error in filter(None, (each.error() for each in polled)):
            print(name, error, file=sys.stderr)
        records = [
            {"partition": each.partition(), "offset": each.offset(), "epoch": each.leader_epoch(), "value": each.value().decode()}
            for each in polled
            if not each.error()
        ]
        if records:
            note("poll", name, start_ms, "ok", reads=reads, records=records)
        for record in records:
            offsets[record["partition"]] = record["offset"] + 1
        silent_turns = 0 if reports else silent_turns + 1
        reports.clear()
    return consumer


def poll(name, reads, more):
    # The dead are kept, as closing one would never end.
    offsets, dead = [OFFSET_BEGINNING] * PARTITIONS, []
    while True:
        start_ms = now()
        dead.append(read_while_alive(name, reads, more, offsets))
        note("stuck", name, start_ms, "ok")


def start(work, *args):
    thread = threading.Thread(target=work, args=args, daemon=True)
    thread.start()
    return thread


def consume():
    unhurried = {"fetch.min.bytes": 100000, "fetch.wait.max.ms": 400}
    member = {"group.id": "readers", "enable.auto.commit": True, "auto.commit.interval.ms": 1000}
    timeouts = {"session.timeout.ms": 6000, "max.poll.interval.ms": 10000, "heartbeat.interval.ms": 1000}
    start(poll, "librdkafka-tiny", "committed", {"max.partition.fetch.bytes": 300})
    start(poll, "librdkafka-uncommitted", "uncommitted", {**unhurried, "debug": "topic,fetch"})
    start(poll, "librdkafka-member", "group", {**unhurried, **member, **timeouts})


def report_stop():
    # Shows where a writer hangs, if one does.
    faulthandler.dump_traceback_later(50)
    for thread in threads:
        thread.join()
    faulthandler.cancel_dump_traceback_later()
    note("stopped", "librdkafka", now(), "ok")


def crash(failure):
    traceback.print_exception(failure.exc_value)
    os._exit(1)


threading.excepthook = crash
threads = [start({"producer": produce, "transactor": transact, "consumers": consume}[role]) for role in roles]
sys.stdin.readline()
stopped.set()
start(report_stop)
sys.stdin.read()
os._exit(0)
