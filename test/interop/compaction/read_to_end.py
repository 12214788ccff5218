"""LIBRARY BOOTSTRAP TOPIC...: prints each topic's committed records, until the consumer finds itself at the end."""

import sys


def librdkafka(bootstrap, topic):
    from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

    settings = {"bootstrap.servers": bootstrap, "group.id": "unused", "enable.auto.commit": False}
    consumer = Consumer({**settings, "isolation.level": "read_committed", "enable.partition.eof": True})
    consumer.assign([TopicPartition(topic, 0, 0)])
    while not (message := consumer.poll()).error():
        print(message.offset(), message.key().decode(), message.value().decode())
    if message.error().code() != KafkaError._PARTITION_EOF:
        raise KafkaException(message.error())
    print("end", message.offset())
    consumer.close()


def kafka_python(bootstrap, topic):
    from kafka import KafkaConsumer, TopicPartition

    partition = TopicPartition(topic, 0)
    consumer = KafkaConsumer(bootstrap_servers=bootstrap, isolation_level="read_committed")
    consumer.assign([partition])
    consumer.seek(partition, 0)
    end = consumer.end_offsets([partition])[partition]
    while consumer.position(partition) < end:
        for record in consumer.poll(timeout_ms=100).get(partition, []):
            print(record.offset, record.key.decode(), record.value.decode())
    print("end", consumer.position(partition))
    consumer.close()


for name in sys.argv[3:]:
    {"librdkafka": librdkafka, "kafka-python": kafka_python}[sys.argv[1]](sys.argv[2], name)
