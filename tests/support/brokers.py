"""Real brokers on loopback, each with a publisher and its own record of what was acknowledged."""

import asyncio
import socket
import subprocess
from contextlib import contextmanager, suppress

import nats
from confluent_kafka import Consumer, Producer, TopicPartition
from nats.js.errors import NotFoundError

from support.jobs import until
from support.programs import free_port, program

GROUP = "earmark-inventory"


class Nats:
    """A nats-server with the stream STOCK, of the subjects stock.*."""

    topic = "stock.low"

    def __init__(self, folder, token=None):
        self._port, self._token = free_port(), token
        self._command = [program("nats-server", "apt install nats-server"), "-js", "-sd", folder]
        self._command += ["-a", "127.0.0.1", "-p", str(self._port)]
        self._command += ["--auth", token] if token else []
        self.settings = {
            "kind": "nats",
            "servers": f"127.0.0.1:{self._port}",
            "stream": "STOCK",
            "options": {"ack_wait": 2},
        }

    def start(self):
        self._process = subprocess.Popen(self._command, stderr=subprocess.DEVNULL)
        until(self._listens)

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0

    def ask(self, question):
        async def asked():
            async with await nats.connect(self.settings["servers"], token=self._token) as client:
                return await question(client.jetstream(timeout=30))

        return asyncio.run(asked())

    def publish(self, *bodies, headers=None, topic=topic):
        async def send(js):
            for body in bodies:
                await js.publish(topic, body, headers=headers)

        self.ask(send)

    def consumer(self):
        with suppress(NotFoundError):
            return self.ask(lambda js: js.consumer_info("STOCK", GROUP))

    def acknowledged(self):
        found = self.consumer()
        return found.delivered.stream_seq - found.num_ack_pending if found else 0


class Kafka:
    """librdkafka's mock cluster, which lives in this producer. A topic has four partitions."""

    topic = "stock.low"

    def __init__(self):
        self._producer = Producer({"test.mock.num.brokers": 1, "log_level": 3})
        [broker] = self._producer.list_topics(self.topic, timeout=30).brokers.values()
        address = f"{broker.host}:{broker.port}"
        self._observer = Consumer({"bootstrap.servers": address, "group.id": GROUP})
        self._sent = 0
        self.settings = {
            "kind": "kafka",
            "servers": address,
            "topics": self.topic,
            "options": {"session.timeout.ms": 5000, "heartbeat.interval.ms": 300},
        }

    def stop(self):
        self._observer.close()
        self._producer.close()

    def publish(self, *bodies, headers=None):
        for body in bodies:
            self._producer.produce(self.topic, body, partition=self._sent % 4, headers=headers)
            self._sent += 1
        assert self._producer.flush(30) == 0

    def acknowledged(self):
        partitions = [TopicPartition(self.topic, number) for number in range(4)]
        return sum(max(one.offset, 0) for one in self._observer.committed(partitions, timeout=30))


@contextmanager
def started(kind, folder, **options):
    broker = Nats(folder, **options) if kind == "nats" else Kafka()
    try:
        if kind == "nats":
            broker.start()
            broker.ask(lambda js: js.add_stream(name="STOCK", subjects=["stock.*"]))
        yield broker
    finally:
        broker.stop()
