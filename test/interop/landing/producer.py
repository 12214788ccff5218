"""Idempotent confluent-kafka producers, for a Python session of the tests."""

import json
import threading
import time

from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic


def connect(bootstrap, settings=None):
    patient = {"message.timeout.ms": 0, "reconnect.backoff.max.ms": 200, "retry.backoff.max.ms": 200}
    usual = {"bootstrap.servers": bootstrap, "enable.idempotence": True, "linger.ms": 2, "log_level": 2}
    return Producer({**usual, **patient, **(settings or {})})


def create(bootstrap, topic, partitions, configs):
    admin = AdminClient({"bootstrap.servers": bootstrap})
    texts = {name: str(value) for name, value in configs.items()}
    admin.create_topics([NewTopic(topic, partitions, config=texts)])[topic].result()


def send(producer, topic, records):
    """Returns once all are acknowledged. Bytes come as {"hex": ...}."""
    errors = []
    for record in records:
        fields = {name: bytes.fromhex(item["hex"]) if isinstance(item, dict) else item for name, item in record.items()}
        fields["headers"] = [tuple(header) for header in record.get("headers", [])]
        producer.produce(topic, on_delivery=lambda error, _: error and errors.append(error), **fields)
    assert producer.flush(60) == 0 and not errors, errors


class Load(threading.Thread):
    """Writes numbered records without pause, and notes where each was acknowledged."""

    def __init__(self, bootstrap, topic, keys):
        super().__init__(daemon=True)
        self.producer, self.topic, self.keys = connect(bootstrap), topic, keys
        self.acknowledged, self.errors, self.is_over = [], [], False
        self.start()

    def run(self):
        number = 0
        while not self.is_over:
            for _ in range(10 if len(self.producer) < 500 else 0):
                value = json.dumps({"id": number, "account": number % self.keys, "note": "x" * 100})
                self.producer.produce(self.topic, value, str(number % self.keys), on_delivery=self.note)
                number += 1
            self.producer.poll(0)
            time.sleep(0.04)

    def note(self, error, message):
        if error:
            self.errors.append(str(error))
        else:
            number = json.loads(message.value())["id"]
            self.acknowledged.append({"id": number, "_partition": message.partition(), "_offset": message.offset()})

    def finish(self):
        self.is_over = True
        self.join()
        assert self.producer.flush(60) == 0 and not self.errors, self.errors[:3]
        return self.acknowledged
