"""Every route, as every role, as another tenant, as an actor with no role, and with no token."""

import pkgutil
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from importlib import import_module

import apsw
import pytest
from support.tenants import ACTORS, CLAIM, populate

from earmark import admission, audit, backtest, notifications, spending, tokens
from earmark.server.commands import COMMANDS
from earmark.store.command import Command
from earmark.testing import ManualClock

EVERYONE = " ".join(ACTORS)
READERS = "admin spender approver reconciler worker"
LOOKERS = "admin spender reconciler"
APPLIED = {"kind": "applied"}
EVENT = {"id": "new", "workflow": "acme-flow"}
FEED = {"source": "acme-feed"}
SENT = {"id": "acme-sent", "token": CLAIM, "evidence": APPLIED}
RUNNING = {"id": lambda m: m.running, "lease": lambda m: m.lease}
ASKED = {"quote_id": lambda m: m.asked.id}

# Who gets a 200. All others get a 403.
GUARDED = {
    "set_budget": ("admin", {"path": "acme", "limits": ["1 USD"]}),
    "set_rule": ("admin", {"budget": "acme", "name": "cap", "limit": "1 USD"}),
    "remove_rule": ("admin", {"budget": "acme", "name": "watch"}),
    "rules": (READERS, {"budget": "acme"}),
    "grant": ("admin approver", {"budget": "acme", "limit": "1 USD", "expires_in": 60}),
    "grants": (READERS, {"budget": "acme"}),
    "revoke_grant": ("admin approver", {"id": lambda m: m.grant.id}),
    "set_rate": ("admin", {"unit": "EUR", "to": "USD", "rate": "1.08"}),
    "freeze": ("admin", {"path": "acme"}),
    "unfreeze": ("admin", {"path": "acme"}),
    "open_task": ("spender worker", {"path": "acme/new"}),
    "budget": (READERS, {"path": "acme"}),
    "refused_in": (READERS, {"task": "acme"}),
    "balances": (READERS, {"path": "acme"}),
    "estimated": (READERS, {"path": "acme"}),
    "unused_limits": (READERS, {"path": "acme"}),
    "referenced": (READERS, {"under": "acme", "reference": "r"}),
    "set_resource": ("admin worker", {"id": "acme-item", "version": 2}),
    "record_reading": ("admin worker", {"id": "acme-item", "version": 2}),
    "resource": ("admin", {"id": "acme-item"}),
    "quote": ("spender worker", {"budget": "acme", "amount": "1 USD", "action": "buy"}),
    "review": (READERS, ASKED),
    "approve": ("admin spender approver", ASKED | {"digest": lambda m: m.asked.digest}),
    "reject": ("admin approver", ASKED),
    "revoke": ("admin approver", {"approval_id": lambda m: m.approval.id}),
    "reserve": (
        "admin spender",
        {"id": "new", "quote_id": lambda m: m.granted.id, "approval_id": lambda m: m.approval.id},
    ),
    "claim_dispatch": ("admin spender", {"id": "acme-held", "token": CLAIM}),
    "cancel": ("admin spender", {"id": "acme-held"}),
    "settle": ("admin spender", SENT),
    "begin_call": (
        "spender worker",
        {"task": "acme", "action": "pay", "args": {}, "cost": "1 USD", "token": CLAIM},
    ),
    "end_call": ("admin spender", SENT | {"task": "acme"}),
    "begin_lookup": (LOOKERS, {"id": "acme-sent"}),
    "end_lookup": (
        LOOKERS,
        {"id": "acme-sent", "started_at": "2026-03-02T12:05:00Z", "evidence": APPLIED},
    ),
    "end_callback": (
        LOOKERS,
        {"task": "acme", "id": "acme-paid", "state": "succeeded", "committed": "1 USD"},
    ),
    "resolve": ("admin approver", {"id": "acme-sent", "evidence": APPLIED}),
    "credit": ("admin reconciler", {"id": "acme-paid", "amount": "1 USD", "key": "k"}),
    "reverse": ("admin reconciler", {"id": "acme-paid", "reason": "returned"}),
    "record": (
        "admin reconciler",
        {"budget": "acme", "amount": "1 USD", "action": "buy", "reference": "r"},
    ),
    "follow_payment": (
        "admin reconciler",
        {
            "budget": "acme",
            "reference": "r",
            "action": "buy",
            "evidence": APPLIED | {"amount": "1 USD"},
        },
    ),
    "payments_named": (READERS, {"budget": "acme", "names": ["r"]}),
    "payments_between": (
        READERS,
        {"budget": "acme", "since": "2026-03-01T00:00:00Z", "until": "2026-04-01T00:00:00Z"},
    ),
    "operation": (READERS, {"id": "acme-paid"}),
    "set_source": ("admin", {"name": "acme-feed", "publishers": ["rival"]}),
    "source": ("admin publisher", {"name": "acme-feed"}),
    "set_schedule": ("admin", {"name": "acme-tick", "paused": True}),
    "deliver": ("admin publisher", FEED | {"event": EVENT}),
    "deliver_many": ("admin publisher", FEED | {"events": [EVENT]}),
    "deliver_routed": ("admin publisher", FEED | {"routed": [{"event": EVENT}]}),
    "position": ("admin publisher", FEED),
    "readmit": ("admin", FEED | {"event_id": "acme-refused"}),
    "set_workflow": ("admin", {"name": "acme-flow", "actor": "rival"}),
    "claim_job": ("admin worker", {"id": lambda m: m.pending}),
    "claim_jobs": ("admin worker", {"ids": lambda m: [m.pending]}),
    "put_off_job": ("admin worker", {"id": lambda m: m.pending, "cause": "down"}),
    "renew_job": ("admin worker", RUNNING),
    "save_job": ("admin worker", RUNNING | {"state": 1}),
    "finish_job": ("admin worker", RUNNING),
    "cancel_job": ("admin", {"id": lambda m: m.pending}),
    "retry_job": ("admin", {"id": lambda m: m.failed}),
    "job": (READERS, {"id": lambda m: m.pending}),
    "whoami": (EVERYONE, {}),
    "register_token": ("admin", {"actor": "admin", "sha256": "a" * 64}),
    "revoke_token": ("admin", {"id": lambda m: m.token.id}),
    "tokens": ("admin", {}),
    "set_notification": (
        "admin",
        {
            "name": "n",
            "on": [],
            "kind": "slack",
            "url_env": "NO_URL",
            "console_url": "http://127.0.0.1",
        },
    ),
    "notifications": ("admin", {}),
    "remove_notification": ("admin", {"name": "acme-hook"}),
    "backtest_policy": ("admin", {"policy": {}, "period": 60}),
    "apply_policy": ("admin", {"policy": {"budgets": {"acme": {"limits": ["1 USD"]}}}}),
    "why": (READERS, {"id": "acme-paid"}),
    "export_page": (READERS, {"kind": "operations", "budget": "acme"}),
    "verify": ("admin", {}),
    "forget_batch": ("admin", {"budget": "acme", "label": "l", "value": "v", "kind": "quote"}),
    "report": (
        READERS,
        {"budget": "acme", "since": "2026-03-01T00:00:00Z", "until": "2026-04-01T00:00:00Z"},
    ),
    "prune_batch": ("admin", {"kind": "quotes"}),
}
# Everyone gets a 200, and these alone see or touch anything of acme's.
FILTERED = {
    "budgets": (READERS, {}),
    "inbox": ("admin approver", {}),
    "operations": (READERS, {}),
    "due_lookups": (LOOKERS, {"action": "buy"}),
    "take_lookups": (LOOKERS, {"action": "buy"}),
    "due_callbacks": (LOOKERS, {"action": "notify"}),
    "take_callbacks": (LOOKERS, {"action": "notify"}),
    "release_expired": (LOOKERS, {}),
    "sources": ("admin publisher", {}),
    "schedules": (READERS, {}),
    "fire_schedules": ("admin worker", {}),
    "events": (READERS, {}),
    "workflows": (READERS, {}),
    "due_jobs": ("admin worker", {"handlers": {"acme-flow": [1]}}),
    "resume_jobs": ("admin worker", {"workflow": "acme-flow"}),
    "jobs": (READERS, {}),
    "find_described": (READERS, {"text": "acme-paid"}),
    "find": (READERS, {"text": "acme-paid"}),
}
NOT_SERVED = {"token_holder", "run_token", "gather", "prepare", "take", "finish", "count_step"}


class World:
    def __init__(self, site, made, live, saved):
        self.site, self.made, self._live, self._saved = site, made, live, saved

    def restore(self):
        with self._live.backup("main", self._saved, "main") as copy:
            copy.step()

    def state(self):
        """All that is stored, but for where refusals go."""
        sql = "SELECT name FROM sqlite_schema WHERE type = 'table'"
        names = {name for (name,) in self._live.execute(sql)} - {"journal", "heads", "refusals"}
        return {name: self._live.execute(f"SELECT * FROM {name}").fetchall() for name in names}

    def ask(self, command, token, arguments, headers=()):
        given = {k: v(self.made) if callable(v) else v for k, v in arguments.items()}
        before = self.state()
        answer = self.site.post(command, token, headers, **given)
        if changed := self.state() != before:
            self.restore()
        return answer, changed


@pytest.fixture(scope="module")
def world(tmp_path_factory, open_site):
    path = str(tmp_path_factory.mktemp("roles") / "earmark.db")
    clock = ManualClock(datetime(2026, 3, 2, 12, tzinfo=UTC))
    with ExitStack() as stack:
        site = open_site(stack, path, clock)
        made = populate(site.ledger, clock)
        later = site.ledger.deliver("acme-feed", {"id": "acme-4", "workflow": "acme-flow"})
        assert site.post("put_off_job", id=later.job_id, cause="down").is_success
        call = {"task": "acme", "action": "notify", "cost": "1 USD", "token": CLAIM}
        call["args"] = {"to": "acme"}
        begun = site.post("begin_call", made.tokens["spender"], **call, calls_back=True).json()
        assert site.post("resolve", id=begun["operation"]["id"], evidence=APPLIED).is_success
        site.ledger.set_rule("acme", "watch", limit="1 USD", observe=True)
        made.grant = site.ledger.grant("acme", "1 USD", expires_in=60, actions="none")
        live, saved = (stack.enter_context(closing(apsw.Connection(p))) for p in (path, ":memory:"))
        live.set_busy_timeout(30_000)
        with saved.backup("main", live, "main") as copy:
            copy.step()
        yield World(site, made, live, saved)


def test_the_tables_name_every_command():
    declared = {
        value.name
        for package in (spending, admission, audit, backtest, notifications, tokens)
        for found in pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
        for value in vars(import_module(found.name)).values()
        if isinstance(value, Command)
    }
    assert set(COMMANDS) == {*GUARDED, *FILTERED} == declared - NOT_SERVED


@pytest.mark.parametrize("command", GUARDED)
def test_only_its_roles_may_run_a_command(world, command):
    allowed, arguments = GUARDED[command]
    statuses = {}
    for actor, token in world.made.tokens.items():
        answer, changed = world.ask(command, token, arguments)
        statuses[actor] = answer.status_code
        if actor not in allowed.split():
            assert not changed, actor
        if actor in ("rival", "nobody"):
            # The caller named at most one thing of acme's, and learns nothing more.
            assert not any(word in answer.text for word in ("USD", "spender ", "acme-sent"))
    assert statuses == {actor: 200 if actor in allowed.split() else 403 for actor in ACTORS}


@pytest.mark.parametrize("command", FILTERED)
def test_a_list_or_a_sweep_reaches_only_what_its_caller_may(world, command):
    allowed, arguments = FILTERED[command]
    reached = set()
    for actor, token in world.made.tokens.items():
        answer, changed = world.ask(command, token, arguments)
        assert answer.status_code == 200, answer.text
        if changed or "acme" in answer.text:
            reached.add(actor)
    assert reached == set(allowed.split())


def test_no_command_runs_without_a_working_token(world):
    before = world.state()
    for command in COMMANDS:
        for headers in ({}, {"authorization": "Bearer earmark_" + "0" * 64}):
            answer = world.site.http.post(f"/v1/{command}", json={}, headers=headers)
            assert (answer.status_code, answer.json()["code"]) == (401, "denied"), command
            assert answer.headers["www-authenticate"] == "Bearer"
    assert world.state() == before


def test_only_an_admin_may_act_as_another(world):
    for command, (allowed, arguments) in (GUARDED | FILTERED).items():
        posing = {"earmark-actor": allowed.split()[0]}
        answer, changed = world.ask(command, world.made.tokens["rival"], arguments, posing)
        assert (answer.status_code, changed) == (403, False), command
    answer, _ = world.ask("whoami", world.made.tokens["admin"], {}, {"earmark-actor": "rival"})
    assert answer.json() == "rival"


def test_the_servers_own_commands_have_no_route(world):
    assert {world.site.post(command).status_code for command in NOT_SERVED} == {404}


@pytest.mark.parametrize(
    ("path", "admin", "others", "stranger"),
    [("/healthz", 200, 200, 200), ("/openapi.json", 200, 200, 200), ("/metrics", 200, 403, 401)],
)
def test_the_other_routes(world, path, admin, others, stranger):
    assert world.site.http.get(path).status_code == stranger
    for actor, token in world.made.tokens.items():
        answer = world.site.http.get(path, headers={"authorization": f"Bearer {token}"})
        assert answer.status_code == (admin if actor == "admin" else others), actor
