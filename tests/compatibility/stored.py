"""Make a ledger with work in every state, and dump it as text.

Run it once for each new format, on its release. The dumps of released formats are never remade.
"""

import io
import re
import subprocess
import tempfile
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import apsw
import apsw.shell
import psycopg
from support import postgres
from support.spending import approved, reserved, spent

import earmark
from earmark.store.schema import newest_format
from earmark.testing import ManualClock, SimulatedReceiver

FOLDER = Path(__file__).with_name("ledgers")
SCHEMA = "stored_ledger"
START = datetime(2026, 3, 2, 12, tzinfo=UTC)
END = START + timedelta(minutes=10)
ran = []


@earmark.action(cost="{amount} USD", key="{order}")
def pay(order: str, amount: int) -> str:
    ran.append(order)
    if order == "lost":
        raise TimeoutError
    return f"paid {order}"


def policy(ledger):
    roles = {"spenders": "alice", "approvers": ["dana", "eli"], "reconcilers": "rita"}
    limits = ["1000 USD/day", "100 calls"]
    ledger.set_budget("task", limits=limits, approve_above="50 USD", timezone="Asia/Tokyo", **roles)
    ledger.set_budget("task/cold", quorum=2)
    ledger.freeze("task/cold", reason="under review")
    ledger.set_rate("EUR", "USD", "1.5")
    for version in ("abc", "def"):
        ledger.set_resource("branch", version=version)
    ledger.set_resource("item", version=2)
    ledger.set_source("feed", publishers="alice", routes=[{"workflow": "work", "on": "stock.*"}])
    ledger.set_workflow("work", actor="alice", budget="task", sources="feed", max_attempts=2)
    ledger.set_schedule("hourly", cron="0 * * * *", workflow="work")
    ledger.set_notification("team", on="approval", url_env="TEAM_URL", secret_env="TEAM_SECRET")


def spending(ledger, clock, receiver):
    alice, dana = ledger.acting_as("alice"), ledger.acting_as("dana")
    with alice.task("task/old", limit="10 USD"):
        pay("pruned", 1)
    clock.advance(1)
    ledger.prune(before=clock.now())
    with alice.task("task/new", limit="500 USD"):
        pay("done", 2)
        with suppress(earmark.ApprovalRequired):
            pay("asked", 60)
    spent(alice, receiver, "succeeded", "4 EUR")
    ledger.credit("succeeded", "2 EUR", key="back")
    reserved(alice, "reserved", "8 USD")
    reserved(alice, "cancelled", "9 USD")
    alice.cancel("cancelled")
    for id, amount in (("unknown", "16 USD"), ("contradicted", "32 USD")):
        receiver.lose_reply()
        spent(alice, receiver, id, amount)
    receiver.charge("64 USD")
    spent(alice, receiver, "disputed", "5 USD")
    clock.advance(180)
    dana.resolve("contradicted", earmark.NoEffect("not on the statement"))
    ledger.reconcile("contradicted", receiver)
    approved(alice, "3 USD", id="granted")
    dana.reject(approved(alice, "70 USD", id="rejected")[0].id, reason="too much")
    dana.revoke(approved(alice, "7 USD", id="revoked")[1].id)


def jobs(ledger, clock):
    alice = ledger.acting_as("alice")

    def deliver(id, **fields):
        event = earmark.Event(**{"id": id, "workflow": "work", "data": {"n": 1}, **fields})
        return ledger.deliver("feed", event, position=20).job_id

    def attempt(job, order=None, amount=1, **ending):
        claim = alice.claim_job(job)
        with alice.task(claim.job.task, lease=claim.lease), suppress(earmark.OutcomeUnknown):
            claim.job.save({"step": 2})
            try:
                order and pay(order, amount)
            except earmark.ApprovalRequired as request:
                ending["waiting_for"] = request.quote.id
        alice.finish_job(job, claim.lease, **ending)

    attempt(deliver("succeeded"))
    attempt(deliver("unknown"), "lost", 10)
    attempt(deliver("waiting"), "large", 100)
    for _ in range(2):
        attempt(deliver("failed"), error="it broke")
        clock.advance(5)
    ledger.cancel_job(deliver("cancelled"))
    ending = [deliver("expired", expires_at=clock.now() + timedelta(seconds=1))]
    ending.append(deliver("superseded", resource="item", version=2))
    ending.append(deliver("denied", resource="branch"))
    deliver("overlap", resource="item", version=2)
    ledger.set_resource("item", version=3)
    ledger.set_resource("branch", allowed=False)
    clock.advance(1)
    for job in ending:
        alice.claim_job(job)
    alice.claim_job(deliver("running"))
    deliver("pending")
    deliver("pending", data="other content")
    deliver("ahead", resource="item", version=4)
    deliver("stale", resource="item", version=1)
    deliver("unsupported", workflow_version=2)
    deliver("refused", workflow="none")
    deliver("late", expires_at=START)


@earmark.action(cost="{amount} USD", key="{order}", labels={"customer": "{customer}"})
def refund(order: str, customer: str, amount: int) -> earmark.Applied:
    ran.append(order)
    if order == "pending":
        raise earmark.Pending("re_pending")
    return earmark.Applied("refunded", reference=f"re_{order}")


def since_format_2(ledger):
    """A second root, with rules, a grant, and payments that changed after their calls."""
    ledger.set_budget("shop", limits="900 USD/7 days", spenders="bob", approvers="dana")
    ledger.set_rule("shop", "cap", limit="150 USD/30 days", per="customer")
    ledger.set_rule("shop", "lead", limit="50 USD", per="customer", ask=["dana"])
    ledger.set_rule("shop", "new", first=True, per="customer", ask=True, observe=True)
    ledger.acting_as("dana").grant("shop", "100 USD", expires_in=86400, where={"customer": "c1"})
    ledger.set_workflow("desk", actor="bob", budgets="shop", sources="feed")
    labels = {"customer": "c1"}
    ledger.deliver("feed", earmark.Event(id="t", workflow="desk", spend_from="shop", labels=labels))
    with ledger.acting_as("bob").task("shop/ticket"):
        for call in ("granted", "c1", 70), ("reversed", "c1", 8), ("erased", "c2", 40):
            refund(*call)
        for call in ("pending", "c1", 4), ("refused", "c1", 100), ("asks", "c3", 60):
            with suppress(earmark.EarmarkError):
                refund(*call)
        try:
            refund("rejected", "c4", 60)
        except earmark.ApprovalRequired as asked:
            ledger.acting_as("dana").reject(asked.quote.id, reason="50 at most")
    ledger.reverse(ledger.find("re_reversed")[0].id, reason="the card was closed")
    ledger.record("shop", "16 USD", action="refund", reference="re_x", key="x", labels=labels)
    ledger.forget("shop", "customer", "c2")


def fill(url, folder):
    clock = ManualClock(START)
    with earmark.connect(url, clock=clock) as ledger:
        policy(ledger)
        spending(ledger, clock, SimulatedReceiver(folder / "receiver.db"))
        jobs(ledger, clock)
        ledger.create_token("dana", note="made for a test, and thrown away")
        since_format_2(ledger)


def dump_sqlite(folder):
    fill(path := str(folder / "ledger.db"), folder)
    with closing(apsw.Connection(path)) as db:
        apsw.shell.Shell(stdout=(text := io.StringIO()), db=db).process_command(".dump")
    return text.getvalue()


def dump_postgres(folder):
    with postgres.own_cluster() as cluster:
        fill(f"{cluster.url}?schema={SCHEMA}", folder)
        options = ["--schema", SCHEMA, "--inserts", "--no-owner", cluster.url]
        return subprocess.check_output([cluster.bin / "pg_dump", *options], text=True)


def dumped_formats():
    return sorted(int(re.search(r"\d+", file.name)[0]) for file in FOLDER.glob("*.sqlite.sql"))


def restore(format, backend, database):
    text = (FOLDER / f"format-{format}.{backend}.sql").read_text("utf-8")
    if backend == "sqlite":
        with closing(apsw.Connection(database)) as db:
            db.execute(text).fetchall()
    else:
        server, _, schema = database.rpartition("schema=")
        with psycopg.connect(server[:-1], autocommit=True) as db:
            db.execute(text.replace(SCHEMA, schema))


if __name__ == "__main__":
    for name, dump in (("sqlite", dump_sqlite), ("postgres", dump_postgres)):
        file = FOLDER / f"format-{newest_format()}.{name}.sql"
        with tempfile.TemporaryDirectory() as folder, file.open("x", encoding="utf-8") as kept:
            # The dumpers' comments name the machine, and a backslash starts a command for psql.
            kept.write(re.sub(r"(?m)^(--.*|\\.*|)\n", "", dump(Path(folder))))
