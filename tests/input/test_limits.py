"""docs/limits.md has the code's figures, and input far past a limit is refused in little memory."""

import importlib
import json
import re
import resource
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import count
from pathlib import Path

import pytest

import earmark
from earmark.admission.policy import apply_policy
from earmark.cli.common import run
from earmark.values.data import loads

START = datetime(2026, 3, 2, tzinfo=UTC)
ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "limits.md").read_text(encoding="utf-8")
CELLS = [row.split("|")[2] for row in PAGE.splitlines() if row.startswith("|")]
FIGURE = re.compile(r"(10\^-?\d+|\d[\d,]*) ?([A-Za-z ]*)<!-- (\S+) -->")
FIGURES = [figure for cell in CELLS for figure in FIGURE.findall(cell)]
SCALE = {"KiB": 2**10, "MiB": 2**20, "units": 10**6, "minutes": 60, "hour": 3600, "days": 86400}


def in_the_code(name):
    if argument := re.fullmatch(r"(\w+)\((\w+)\)", name):
        from earmark.server.commands import COMMANDS

        schema = COMMANDS[argument[1]].accepts.json_schema()["properties"][argument[2]]
        schema = schema.get("anyOf", [schema])[0]
        bounds = [schema[key] for key in schema if key.startswith("max")]
        return bounds[0] if bounds else schema["exclusiveMaximum"] - 1
    module, _, constant = name.rpartition(".")
    value = getattr(importlib.import_module(f"earmark.{module}"), constant)
    return value.total_seconds() if isinstance(value, timedelta) else value


def number(text):
    return Decimal(text.replace("10^", "1e").replace(",", ""))


def test_each_figure_is_the_codes():
    assert [cell for cell in CELLS if re.search(r"\d", FIGURE.sub("", cell))] == []
    stated = [
        (name, number(n) * SCALE.get(unit, 1)) for n, unit, name in FIGURES if name != "probed"
    ]
    assert stated == [(name, in_the_code(name)) for name, _ in stated]


def test_a_limit_on_input_is_on_the_page():
    """A new MAX_ constant in these packages goes on the page, or among those that refuse nothing."""
    source = ROOT / "src" / "earmark"
    constants = {
        f"{package}.{file.stem}.{name}"
        for package in ("values", "spending", "admission", "ledger", "sources")
        for file in (source / package).glob("*.py")
        for name in re.findall(r"^(MAX_\w+) =", file.read_text(encoding="utf-8"), re.M)
    }
    refuse_nothing = {
        "admission.policy_tables.MAX_PROBLEMS",
        "admission.schedules.MAX_COUNTED",
        "sources.consumer.MAX_PAUSE",
        "sources.intake.MAX_BYTES",
        "sources.nats.MAX_PULL",
    }
    assert constants - refuse_nothing - {name for _, _, name in FIGURES} == set()


@pytest.mark.backends("sqlite")
def test_figures_with_no_constant_hold_at_their_edge(ledger):
    def rate(value):
        ledger.set_rate("A", "B", value)

    def hook(secret="S", on="*"):
        routes = [{"workflow": "w", "on": on}]
        ledger.set_source("hook", kind="github", secret_env=secret, routes=routes)

    def option(size):
        options = {"client.id": "a" * size}
        ledger.set_source("k", kind="kafka", servers="127.0.0.1:1", topics="t", options=options)

    def year(value):
        earmark.Event(id="e", workflow="w", expires_at=datetime(value, 6, 1, tzinfo=UTC))

    ledger.set_budget("task")
    ledger.set_workflow("w", actor="alice", budget="task", sources="hook")
    probes = [
        (lambda size: earmark.Amount(1, "a" * size), 1),
        (rate, Decimal("-1e-19")),
        (rate, 1),
        (lambda digits: rate("0." + "1" * digits), 1),
        (lambda size: ledger.set_source("s" * size), 1),
        (lambda size: hook(secret="S" * size), 1),
        (year, -1),
        (year, 1),
        (option, 1),
        (lambda globs: hook(on=[f"type{n}" for n in range(globs)]), 1),
    ]
    edges = [number(n) for n, _, name in FIGURES if name == "probed"]
    for edge, (probe, step) in zip(edges, probes, strict=True):
        edge = int(edge) if edge >= 1 else edge
        probe(edge)
        with pytest.raises(earmark.InvalidInput):
            probe(edge + step)


def far_too_much(ledger):
    """What is tried, and the words of its refusal."""
    text, many, row = "1" * 60_000_000, ["a"] * 5_000_000, ["x" * 10_000]
    laughs = deep = row
    for _ in range(30):
        laughs = [laughs, laughs]
    for _ in range(5_000):
        deep = [deep]
    endless, huge = "[" * 10_000_000, 1 << 100_000_000

    def quote(**args):
        ledger.quote("task", "1 USD", action="buy", args=args)

    def event(data):
        earmark.Event(id="e", workflow="w", data=data)

    def labelled(labels):
        ledger.quote("task", "1 USD", action="buy", labels=labels)

    def rule(**fields):
        ledger.set_rule("task", "r", **fields)

    def grant(expires_in=60, **fields):
        ledger.grant("task", "1 USD", expires_in=expires_in, **fields)

    def rules(count):
        tables = {f"r{n}": {"first": False} for n in range(count)}
        run(ledger, apply_policy, {"budgets": {"task": {"rules": tables}}})

    ledger.set_budget("task", spenders="alice")
    labels, window = {f"n{n}": "a" for n in range(500_000)}, f"1 USD/{text}"
    return {
        "labels": (lambda: labelled(labels), "at most 16"),
        "an event's labels": (
            lambda: earmark.Event(id="e", workflow="w", labels=labels),
            "at most 16",
        ),
        "a label's name": (lambda: labelled({text: "a"}), "1 to 40"),
        "a label's value": (lambda: labelled({"a": text}), "255 characters"),
        "a label's number": (lambda: labelled({"a": huge}), "400 digits"),
        "a window's name": (lambda: earmark.Limit.parse(window), "not an amount"),
        "a window's length": (lambda: earmark.Limit.parse("1 USD/36500 days"), "3650 days"),
        "rules": (lambda: rules(1000), "100 rules"),
        "a rule's actions": (lambda: rule(actions=many), "at most 1000"),
        "a rule's globs": (lambda: rule(unless={"a": many}), "at most 1000"),
        "a rule's glob": (lambda: rule(where={"a": text}), "255 characters"),
        "a rule's labels": (lambda: rule(where=labels), "at most 16"),
        "a rule's per": (lambda: rule(per=many), "at most 16"),
        "a rule's people": (lambda: rule(ask=many), "at most 1000"),
        "a rule's person": (lambda: rule(ask=text), "255 characters"),
        "a grant's labels": (lambda: grant(where=labels), "at most 16"),
        "a grant's life": (lambda: grant(timedelta(days=310)), "31 days"),
        "a workflow's budgets": (lambda: ledger.set_workflow("w", budgets=many), "at most 100"),
        "a worker's budgets": (lambda: earmark.Worker(ledger, budgets=many), "1 to 100"),
        "a report's groups": (
            lambda: ledger.report("task", since=START, until=START, by=many),
            "at most 8",
        ),
        "a search": (lambda: ledger.find(text), "characters"),
        "a reference": (lambda: ledger.record("task", "1 USD", action="a", reference=text), "255"),
        "amount": (lambda: earmark.Amount.parse(text), "not an amount"),
        "number": (lambda: earmark.Amount(text, "USD"), "too long"),
        "exponent": (lambda: earmark.Amount(Decimal("1e999999999"), "USD"), "too large"),
        "unit": (lambda: earmark.Amount(1, text), "not a unit"),
        "limit": (lambda: earmark.Limit.parse(text), "not an amount"),
        "rate": (lambda: ledger.set_rate("A", "B", text), "too long"),
        "id": (lambda: ledger.operation(text), "255 characters"),
        "a list for an id": (lambda: ledger.operation(laughs), "not an id"),
        "version": (lambda: ledger.set_resource("r", version=huge), "64-bit"),
        "path": (lambda: ledger.budget(text), "500 bytes"),
        "source": (lambda: ledger.set_source(text), "100 letters"),
        "zone": (lambda: ledger.set_budget("b", timezone=text), "not a time zone"),
        "choice": (lambda: ledger.operations(state=text), "should be"),
        "duration": (lambda: ledger.set_workflow("w", lease=huge), "ten years"),
        "names": (lambda: ledger.set_budget("b", spenders=many), "at most 1000"),
        "limits": (lambda: ledger.set_budget("b", limits=many), "at most 20"),
        "events": (lambda: ledger.deliver_many("s", many[:500_000]), "at most 250"),
        "cron": (lambda: ledger.set_schedule("s", cron=text, workflow="w"), "500 characters"),
        "cursor": (lambda: ledger.operations(after=text), "at most"),
        "arguments": (lambda: quote(a=text), "1,000,000 bytes"),
        "self-repeating arguments": (lambda: quote(a=laughs), "1,000,000 bytes"),
        "nesting": (lambda: quote(a=deep), "64 levels"),
        "digits": (lambda: quote(a=huge), "400 digits"),
        "payload": (lambda: event(text), "26,214,400 bytes"),
        "self-repeating payload": (lambda: event(laughs), "26,214,400 bytes"),
        "JSON nesting": (lambda: loads(endless), "64 levels"),
        "JSON exponent": (lambda: loads("1e999999999"), "400 digits"),
    }


def refuse_under_a_cap(database):
    """Runs in a process of its own, which may grow by 32 MiB once it holds the inputs."""
    with earmark.connect(database) as ledger:
        cases, found = far_too_much(ledger), {}
        pages = int(Path("/proc/self/statm").read_text().split()[0])
        cap = pages * resource.getpagesize() + 32 * 2**20
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
        for name, (attempt, words) in cases.items():
            for _ in range(2):  # The first builds the command's validator.
                calls, answer = count(), "taken"
                sys.setprofile(lambda *_, calls=calls: next(calls))
                try:
                    attempt()
                except (earmark.InvalidInput, MemoryError) as error:
                    answer = repr(error)
                sys.setprofile(None)
            found[name] = words in answer or answer, next(calls)
        print(json.dumps(found))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_far_too_much_is_refused_in_few_calls_and_little_memory(tmp_path):
    found = json.loads(subprocess.check_output([sys.executable, __file__, tmp_path / "earmark.db"]))
    assert len(found) > 20
    assert {
        name: seen for name, seen in found.items() if seen[0] is not True or seen[1] > 100_000
    } == {}


if __name__ == "__main__":
    refuse_under_a_cap(sys.argv[1])
