"""NATS JetStream and Kafka, read by real workers. The broker tells what was acknowledged."""

import json
import re
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from cloudevents.core.bindings import http, kafka
from cloudevents.core.v1.event import CloudEvent
from nats.js.api import AckPolicy, DeliverPolicy
from support import brokers, postgres
from support.jobs import running, shop, until
from support.programs import free_port
from support.sql import sql

import earmark

APP = """
import os, signal
from importlib import import_module
import earmark

@earmark.handler(os.environ["WORKFLOW"])
def restock(job):
    with open("handled", "a") as handled:
        print(job.event.data["sku"], file=handled)

if kind := os.environ["DIE_READING"]:
    async def die(reader):
        os.kill(os.getpid(), signal.SIGKILL)

    import_module(f"earmark.sources.{kind}")._Reader.acknowledge = die
"""
sqlite_only = pytest.mark.backends("sqlite")
nats_only = pytest.mark.parametrize("broker", ["nats"], indirect=True)


@pytest.fixture
def clock():
    return None


@pytest.fixture(params=["nats", "kafka"])
def broker(request, tmp_path):
    with brokers.started(request.param, tmp_path) as broker:
        yield broker


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Start `earmark worker`. Its `log` reads what it has said so far."""
    monkeypatch.chdir(tmp_path)
    Path("app.py").write_text(APP)
    started = []

    def start(db, *arguments, workflow="another", die_reading=""):
        monkeypatch.setenv("WORKFLOW", workflow)
        monkeypatch.setenv("DIE_READING", die_reading)
        command = [sys.executable, "-m", "earmark.cli", "worker", "app", "--db", db, *arguments]
        log = tmp_path / f"{len(started)}.log"
        with log.open("w") as stderr:
            started.append(subprocess.Popen(command, stderr=stderr))
        started[-1].log = log.read_text
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


def declare(ledger, broker, **settings):
    shop(ledger)
    ledger.set_source("inventory", **broker.settings | settings)


def events(numbers):
    fields = ({"id": f"e{n}", "workflow": "restock", "data": {"sku": n}} for n in numbers)
    return [json.dumps(one).encode() for one in fields]


def reader(ledger):
    return earmark.Worker(ledger, brokers=True)


def outcomes(ledger):
    return Counter(one.outcome for one in ledger.events(limit=1000))


@sqlite_only
def test_the_worker_command_drains_a_source_and_runs_its_jobs(ledger, database, broker, start):
    declare(ledger, broker)
    broker.publish(*events([1, 2, 1]), b"{not json", b"", b"\xff\x00", *events([3, 4]))
    worker = start(database, "--drain", workflow="restock")
    assert worker.wait(120) == 0, worker.log()
    assert sorted(Path("handled").read_text().split()) == ["1", "2", "3", "4"]
    assert broker.acknowledged() == 8
    unreadable = {one.data: one.reason for one in ledger.events(outcome="unreadable")}
    assert unreadable.keys() == {"{not json", "", "\\xff\x00"}
    assert "Not valid JSON" in unreadable["{not json"]
    if broker.settings["kind"] == "nats":
        assert ledger.position("inventory", "STOCK") == 8
    else:
        assert [ledger.position("inventory", f"stock.low:{n}") for n in range(4)] == [1, 1, 1, 1]


def test_a_consumer_killed_between_commit_and_acknowledgement(ledger, database, broker, start):
    declare(ledger, broker)
    kind = broker.settings["kind"]
    doomed, survivor = start(database, die_reading=kind), start(database)

    def has_its_share(worker):
        if kind == "nats":
            return "Reading the source" in worker.log()
        return re.findall(r"given (\d) partitions", worker.log())[-1:] == ["2"]

    until(lambda: has_its_share(doomed) and has_its_share(survivor), 120)
    # The survivor is held back, so that it cannot take all before the other has had one.
    survivor.send_signal(signal.SIGSTOP)
    broker.publish(*events(range(1000)))
    assert doomed.wait(60) == -signal.SIGKILL
    committed = len(ledger.jobs(limit=1000).items)
    assert (committed > 0, broker.acknowledged()) == (True, 0)
    survivor.send_signal(signal.SIGCONT)

    until(lambda: broker.acknowledged() == 1000, 120)
    jobs = [event_id for (event_id,) in sql(database, "SELECT event_id FROM jobs")]
    assert sorted(jobs) == sorted(f"e{n}" for n in range(1000))
    [(repeats,)] = sql(database, "SELECT count(*) FROM journal WHERE kind = 'event.duplicate'")
    assert repeats >= committed
    if kind == "kafka":
        assert re.findall(r"given (\d) partitions", survivor.log())[-1] == "4"
    survivor.terminate()
    assert survivor.wait(60) == 0
    assert "Traceback" not in survivor.log()


@pytest.mark.backends("sqlite", "http")
def test_routes_read_any_json_and_cloudevents(ledger, broker):
    routes = [
        {"on": "stock.*", "workflow": "restock", "resource": "sku", "version": "seq"},
        {"on": "com.example.*", "workflow": "restock", "resource": "data.sku", "name": "ce"},
    ]
    declare(ledger, broker, routes=routes, authoritative=True)
    broker.publish(b'{"sku": "bolts", "seq": 7}', b'{"seq": 8}')
    attributes = {"type": "com.example.low", "source": "/shop", "id": "a b"}
    event = CloudEvent(attributes | {"datacontenttype": "application/json"}, {"sku": "item"})
    if broker.settings["kind"] == "kafka":
        for message in (kafka.to_binary_event(event), kafka.to_structured_event(event)):
            broker.publish(message.value, headers=message.headers)
    else:
        binary = http.to_binary_event(event)
        broker.publish(binary.body, headers=binary.headers)
        broker.publish(http.to_structured_event(event).body)
    reader(ledger).drain()
    found = {one.resource: one for one in ledger.events()}
    assert outcomes(ledger) == {"admitted": 2, "unreadable": 1}
    assert (found["bolts"].version, found["bolts"].data) == (7, {"sku": "bolts", "seq": 7})
    assert found["item"].id == "/shop#a b/ce"
    assert "resource = 'sku': it finds nothing" in found[None].reason
    assert broker.acknowledged() == 4


def test_reading_stops_while_the_ledger_is_down(broker, caplog):
    def waits():
        return sum("inventory must wait" in line for line in caplog.messages)

    with postgres.own_cluster() as cluster, earmark.connect(cluster.url) as ledger:
        declare(ledger, broker)
        with running(reader(ledger)):
            broker.publish(*events([0]))
            until(lambda: broker.acknowledged() == 1)
            cluster.stop()
            broker.publish(*events(range(1, 251)))
            until(lambda: waits() >= 2, 120)
            assert broker.acknowledged() == 1
            if broker.settings["kind"] == "nats":
                assert broker.consumer().num_pending >= 150
            cluster.start()
            until(lambda: broker.acknowledged() == 251, 120)
        assert outcomes(ledger) == {"admitted": 251}


@sqlite_only
@nats_only
def test_reading_resumes_when_the_broker_is_back(ledger, broker, caplog):
    declare(ledger, broker)
    with running(reader(ledger)):
        broker.publish(*events([1]))
        until(lambda: broker.acknowledged() == 1)
        broker.stop()
        until(lambda: "cannot be read" in caplog.text)
        broker.start()
        broker.publish(*events([2]))
        until(lambda: outcomes(ledger) == {"admitted": 2})


@sqlite_only
@nats_only
def test_a_subject_narrows_a_stream_and_a_message_id_names_the_event(ledger, broker):
    declare(ledger, broker, subject="stock.low", routes={"workflow": "restock"})
    broker.publish(b"{}", topic="stock.high")
    broker.publish(b"{}", headers={"Nats-Msg-Id": "order-7"})
    reader(ledger).drain()
    assert [one.id for one in ledger.events()] == ["order-7/restock"]


@sqlite_only
def test_no_header_stops_the_reading(ledger, broker):
    declare(ledger, broker)
    # nats-py's own fetch takes a message with a Status header for a word from the server.
    awkward = [{"Status": "paid"}, {"Status": "404"}, {"Status": "100"}]
    if broker.settings["kind"] == "kafka":
        awkward = [{b"\xff": b"1"}, {"trace": b"\xff"}, {"trace": None}]
    for body, headers in zip(events([1, 2, 3]), awkward, strict=True):
        broker.publish(body, headers=headers)
    reader(ledger).drain()
    assert (outcomes(ledger), broker.acknowledged()) == ({"admitted": 3}, 3)


@sqlite_only
@nats_only
def test_a_consumer_that_is_deleted_is_made_again(ledger, broker):
    declare(ledger, broker)
    with running(reader(ledger)):
        broker.publish(*events([1]))
        until(lambda: broker.acknowledged() == 1)
        broker.ask(lambda js: js.delete_consumer("STOCK", brokers.GROUP))
        broker.publish(*events([2]))
        until(lambda: broker.acknowledged() == 2)
    assert outcomes(ledger) == {"admitted": 2}


@sqlite_only
@nats_only
@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"ack_policy": AckPolicy.ALL}, "explicit acks"),
        ({"headers_only": True}, "headers_only"),
        ({"max_deliver": 3}, "max_deliver"),
        ({"filter_subject": "stock.low"}, "another subject"),
    ],
)
def test_a_consumer_that_could_lose_messages_is_refused(ledger, broker, setting, cause):
    declare(ledger, broker)
    broker.ask(lambda js: js.add_consumer("STOCK", durable_name=brokers.GROUP, **setting))
    broker.publish(*events([1]))
    with pytest.raises(earmark.InvalidInput, match=cause):
        reader(ledger).drain()
    assert broker.consumer().num_pending == 1


@sqlite_only
@nats_only
def test_a_consumer_that_skipped_older_messages_is_warned_of(ledger, broker, caplog):
    declare(ledger, broker)
    broker.publish(*events([1]))
    late = {"durable_name": brokers.GROUP, "deliver_policy": DeliverPolicy.NEW}
    broker.ask(lambda js: js.add_consumer("STOCK", **late))
    broker.publish(*events([2]))
    reader(ledger).drain()
    assert [one.id for one in ledger.events()] == ["e2"]
    assert "has the deliver_policy new" in caplog.text


@sqlite_only
def test_a_stored_kafka_source_that_skips_messages_is_warned_of(ledger, database, tmp_path, caplog):
    with brokers.started("kafka", tmp_path) as broker:
        declare(ledger, broker)
        sql(database, """UPDATE sources SET options = '{"auto.offset.reset":"latest"}'""")
        with earmark.connect(database) as upgraded, running(reader(upgraded)):
            until(lambda: "inventory loses the events" in caplog.text)


@sqlite_only
def test_credentials_come_from_the_environment(ledger, tmp_path, monkeypatch):
    with brokers.started("nats", tmp_path, token="open-sesame") as broker:
        declare(ledger, broker, credentials_env={"token": "STOCK_TOKEN"})
        broker.publish(*events([1]))
        with pytest.raises(earmark.InvalidInput, match="needs the variable STOCK_TOKEN"):
            reader(ledger).drain()
        monkeypatch.setenv("STOCK_TOKEN", "close-sesame")
        with pytest.raises(earmark.Unavailable, match="Authorization") as refused:
            reader(ledger).drain()
        assert "sesame" not in str(refused.value)
        monkeypatch.setenv("STOCK_TOKEN", "open-sesame")
        reader(ledger).drain()
    assert outcomes(ledger) == {"admitted": 1}


@sqlite_only
@nats_only
def test_a_drain_names_a_stream_that_is_missing(ledger, broker):
    declare(ledger, broker, stream="STOK")
    with pytest.raises(earmark.Unavailable, match=r"STOK .* \(stream not found\)"):
        reader(ledger).drain()


@sqlite_only
@pytest.mark.parametrize("settings", [{"stream": "S"}, {"topics": "t"}], ids=["nats", "kafka"])
def test_a_drain_does_not_wait_for_a_broker_that_is_not_there(ledger, settings):
    address, kind = f"127.0.0.1:{free_port()}", "nats" if "stream" in settings else "kafka"
    ledger.set_source("inventory", kind=kind, servers=address, **settings)
    with pytest.raises(earmark.Unavailable, match=f"at {address} cannot be read"):
        reader(ledger).drain()


@sqlite_only
def test_an_option_that_kafka_lacks_is_named(ledger):
    settings = {"servers": f"127.0.0.1:{free_port()}", "topics": "t", "options": {"sesion": 1}}
    ledger.set_source("inventory", kind="kafka", **settings)
    with pytest.raises(earmark.InvalidInput, match="sesion"):
        reader(ledger).drain()


@sqlite_only
def test_a_missing_extra_is_named(ledger, monkeypatch):
    monkeypatch.setitem(sys.modules, "earmark.sources.nats", None)
    ledger.set_source("inventory", kind="nats", servers=f"127.0.0.1:{free_port()}", stream="S")
    with pytest.raises(earmark.InvalidInput, match=r"pip install '/path/to/earmark\[nats\]'"):
        reader(ledger).drain()
