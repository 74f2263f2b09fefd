"""`apply --backtest`. Each expected change is worked out by hand."""

import contextlib
import os
import random
from datetime import UTC, datetime, timedelta

import apsw
import pytest
from support.shop import Shop, approve, request

import earmark
from earmark.audit import reading
from earmark.backtest import findings, scratch
from earmark.testing import ManualClock

everywhere = pytest.mark.backends("sqlite", "postgres", "http")
on_sqlite = pytest.mark.backends("sqlite")
DAY = timedelta(days=1)

BUDGET = '[budgets.acme]\nspenders = "agent"\napprovers = "dana"\n'


def rule(name, *lines):
    return "\n".join([f"[budgets.acme.rules.{name}]", 'actions = "refund"', *lines, ""])


def cap(limit):
    return rule("cap", f'limit = "{limit}"', 'per = "customer"')


def lead(limit):
    return rule("lead", f'limit = "{limit}"', 'per = "order"', "ask = true")


@pytest.fixture
def time():
    return ManualClock(datetime.now(UTC) - 100 * DAY)


@pytest.fixture
def past(database, time, ledger):
    """The admin, starting a hundred days ago."""
    with earmark.connect(database, clock=time) as admin:
        yield admin


@pytest.fixture
def shop(receiver):
    return Shop(receiver)


@pytest.fixture
def under(apply, past):
    @contextlib.contextmanager
    def under(rules=""):
        assert apply(BUDGET + rules).code == 0
        with past.acting_as("agent").task("acme/t"):
            yield

    return under


@pytest.fixture
def tried(apply):
    def tried(rules, period="200d"):
        found = apply(BUDGET + rules, "--backtest", period, "--json").json
        changes = [(c["amount"], c["was"], c["now"], c["rule"]) for c in found["changes"]]
        return found["calls"], changes

    return tried


def refused(action, *args, **kwargs):
    with pytest.raises((earmark.OverBudget, earmark.Denied, earmark.Conflict)):
        action(*args, **kwargs)


@everywhere
def test_it_tells_what_a_new_rule_changes_and_changes_nothing(under, apply, shop, ledger, time):
    with under():
        shop.refund("A", 100)
        shop.refund("B", 60)  # 160
        shop.refund("C", 50)  # 150, as B would not have run
        shop.refund("D", 20, customer="c2")
    head, policy = ledger.verify().head, BUDGET + cap("150 USD/30 days")
    found = apply(policy, "--backtest", "200d", "--json").json
    assert datetime.fromisoformat(found["changes"][0].pop("at")) == time.now()
    labels = {"customer": "c1", "order": "B"}
    change = {"action": "refund", "amount": "60 USD", "labels": labels}
    assert found == {
        "calls": 4,
        "changes": [change | {"was": "ran", "now": "refused", "rule": "cap"}],
    }
    lines = [line for line in apply(policy, "--backtest", "200d").lines if line]
    assert lines[:2] == ["Under the rule cap of acme:", "1 call that ran would be refused (60 USD)"]
    assert lines[2].endswith("refund 60 USD customer=c1 order=B")
    assert lines[3].endswith("1 change. Nothing was applied.")
    assert (ledger.verify().head, ledger.rules("acme")) == (head, [])


@on_sqlite
def test_totals_start_from_what_stood_before_the_period(under, tried, shop, past, time):
    with under():
        shop.refund("A", 100)
        [first] = past.operations()
        time.advance(95 * DAY)
        shop.refund("B", 60)  # 160, since the credit is still to come
        past.credit(first.id, "30 USD", key="back")
        shop.refund("C", 80)  # 150
        past.record(
            "acme",
            "1 USD",
            action="refund",
            reference="r",
            at=first.created_at,
            labels={"customer": "c1"},
        )
        shop.refund("D", 0)  # 151
    over = [(amount, "ran", "refused", "cap") for amount in ("60 USD", "0 USD")]
    assert tried(cap("150 USD"), "10d") == (3, over)
    assert tried(cap("150 USD/30 days"), "10d") == (3, [])


@on_sqlite
def test_a_release_frees_money_at_its_own_time(under, tried, shop, past, receiver, time):
    with under():
        receiver.lose_request()
        with pytest.raises(earmark.OutcomeUnknown) as lost:
            shop.refund("A", 100)
        shop.refund("B", 60)
        time.advance(DAY)
        past.resolve(lost.value.operation.id, earmark.NoEffect("it never came"))
        shop.refund("C", 150)
    assert tried(cap("150 USD")) == (3, [("60 USD", "ran", "refused", "cap")])


@on_sqlite
def test_repeats_of_a_refused_call_count_once_even_if_it_ran_later(under, tried, shop, time):
    with under(cap("100 USD/30 days")):
        shop.refund("A", 100)
        for _ in range(3):
            refused(shop.refund, "B", 50)
        time.advance(31 * DAY)
        shop.refund("B", 50)
        shop.refund("C", 50)  # 200 in all
        refused(shop.refund, "D", 1)
    assert tried(cap("200 USD")) == (5, [("50 USD", "refused", "ran", "cap")])


@on_sqlite
def test_a_freeze_or_a_conflict_stays_refused(under, tried, shop, past):
    with under():
        shop.refund("A", 1)
        refused(shop.refund, "A", 2)
        past.freeze("acme")
        refused(shop.refund, "B", 3)
    assert tried("") == (3, [])


@on_sqlite
def test_real_answers_are_replayed_and_new_requests_are_taken_as_approved(under, tried, shop, past):
    with under(lead("100 USD")):
        past.acting_as("dana").reject(request(shop.refund, "A", 120).quote.id)
        approve(past, "dana", request(shop.refund, "B", 110))
        shop.refund("B", 110)
        shop.refund("C", 60)
        shop.refund("D", 40)
    # A was rejected, so it is not counted: 110, 170, 210.
    assert tried(lead("50 USD") + cap("200 USD")) == (
        4,
        [("60 USD", "ran", "asked", "lead"), ("40 USD", "ran", "refused", "cap")],
    )
    # Nobody would have been asked, so A runs: 120, 230, 290, 330.
    unasked = [(amount, "asked", "ran", "lead") for amount in ("120 USD", "110 USD")]
    assert tried(cap("300 USD")) == (4, [*unasked, ("40 USD", "ran", "refused", "cap")])


@on_sqlite
def test_a_grant_votes_while_it_lasts(under, tried, shop, past, time):
    with under():
        past.acting_as("dana").grant("acme", "130 USD", expires_in=3600)
        shop.refund("A", 60)
        shop.refund("B", 80)
        shop.refund("C", 70)
        past.acting_as("dana").grant("acme", "500 USD", expires_in=3600)
        time.advance(3600)
        shop.refund("D", 90)
    assert tried(lead("50 USD")) == (4, [(f"{n} USD", "ran", "asked", "lead") for n in (80, 90)])


@on_sqlite
def test_limits_thresholds_spenders_and_observed_rules_are_told_apart(under, apply, shop):
    with under():
        shop.refund("A", 60)
        shop.refund("B", 45)

    def said(policy):
        return [line for line in apply(policy, "--backtest", "200d").lines if line]

    assert said(BUDGET + 'limits = "100 USD/day"')[0] == "Under the limit 100 USD/day of acme:"
    assert said(BUDGET + 'approve_above = "50 USD"')[:2] == [
        "Under approve_above of acme:",
        "1 call that ran would ask people (60 USD)",
    ]
    assert said("[budgets.acme]")[1] == "2 calls that ran would be refused (105 USD)"
    observed, end = said(BUDGET + cap("100 USD") + "observe = true")
    assert observed == "The observed rule cap of acme would have refused 1 call."
    assert "no changes" in end


@on_sqlite
def test_a_workflows_new_limit_is_tried_on_its_jobs(apply, tried, past, shop):
    workflow = '[workflows.w]\nactor = "agent"\nbudget = "acme"\nsources = "s"\nlimit = "{}"\n'
    apply(BUDGET + workflow.format("100 USD"))

    @earmark.handler("w")
    def handle(job):
        shop.refund("A", 70)

    past.deliver("s", earmark.Event(id="e", workflow="w"))
    earmark.Worker(past, [handle]).drain()
    assert tried(workflow.format("100 USD")) == (1, [])
    assert tried(workflow.format("69 USD")) == (1, [("70 USD", "ran", "refused", None)])


@on_sqlite
def test_mistakes_are_refused_and_strange_names_are_warned_of(under, apply, shop, cli):
    with under():
        shop.refund("A", 1)
    assert "needs `per`" in apply(BUDGET + rule("r", "first = true"), "--backtest", "1d").err
    assert "not a duration" in apply(BUDGET, "--backtest", "a month").err
    assert "Only an admin" in apply(BUDGET, "--backtest", "1d", "--as", "dana").err
    assert "It is new" in apply("[budgets.acne]", "--backtest", "1d").err
    misspelt = BUDGET + cap("1 USD").replace("customer", "custmer")
    assert "Did you mean 'customer'?" in apply(misspelt, "--backtest", "1d").err


@on_sqlite
def test_it_needs_no_lock_and_says_when_its_list_is_cut(under, apply, shop, database, monkeypatch):
    with under():
        for order in "ABC":
            shop.refund(order, 2)
    monkeypatch.setattr(findings, "MAX_CHANGES", 1)
    with contextlib.closing(apsw.Connection(str(database))) as writer:
        writer.execute("BEGIN IMMEDIATE")
        found = apply(BUDGET + cap("1 USD"), "--backtest", "200d", "--json").json
    assert (len(found["changes"]), found["left_out"]) == (1, 2)


RICH = f"""{BUDGET}limits = ["900 USD/week", "12 calls/day", "14 attempts/day"]
approve_above = "110 USD"
[budgets."acme/eu"]
limits = "400 USD/5 days"
{cap("300 USD/7 days")}{lead("70 USD/10 days")}
[budgets.acme.rules.finance]
limit = "100 USD/call"
ask = ["fin"]
[budgets.acme.rules.new-payee]
actions = "payout"
first = true
per = "payee"
ask = true
[budgets.acme.rules.blocked]
actions = "payout"
where = {{ payee = "bad*" }}
[budgets.acme.rules.trial]
limit = "30 USD/call"
observe = true
"""


class History:
    """Whatever agents and people might do, at random."""

    def __init__(self, seed, admin, shop, time):
        self.random, self.admin, self.shop, self.time = random.Random(seed), admin, shop, time
        self.agent = admin.acting_as("agent")
        self.calls, self.asked, self.granted, self.seen = [], [], [], set()

    def step(self, n):
        steps = [self.call] * 9 + [self.repeat, self.answer] * 4 + [self.wait, self.later] * 2
        steps += [self.reword, self.stepwise, self.grant, self.record, self.rare]
        try:
            self.random.choice(steps)(n)
        except earmark.ApprovalRequired as asked:
            self.asked.append(asked.quote)
            self.seen.add("approval_required")
        except earmark.EarmarkError as error:
            self.seen.add(error.code)

    def pick(self, *some):
        return self.random.choice(some)

    def amount(self):
        return self.pick(5, 20, 40, 40, 60, 90, 105, 120)

    def labels(self):
        return {"customer": self.pick("c1", "c2", "c3"), "order": f"o{self.random.randrange(12)}"}

    def call(self, n):
        task = f"{self.pick('acme', 'acme/eu')}/t{n // 25}"
        customer, order = self.labels().values()
        if self.random.random() < 0.2:
            payee = self.pick("p1", "p2", "p3", "bad-1", None)
            call = self.shop.payout, {"invoice": f"i{n}", "to": payee}
        else:
            call = self.shop.refund, {"order": order, "customer": customer, "line": n}
        self.calls.append((task, call[0], call[1] | {"amount": self.amount()}))
        receiver = self.shop.receiver
        faults = [receiver.lose_reply, receiver.lose_request, receiver.reject]
        faults += [lambda: receiver.charge(f"{self.amount()} USD")]
        if self.random.random() < 0.25:
            self.pick(*faults)()
        self.make(*self.calls[-1])

    def make(self, task, action, arguments):
        with self.agent.task(task, limit="350 USD"):
            action(**arguments)

    def repeat(self, n):
        if self.calls:
            self.make(*self.pick(*self.calls[-6:]))

    def reword(self, n):
        if self.calls:
            task, action, arguments = self.pick(*self.calls[-4:])
            self.calls.append((task, action, arguments | {"amount": self.amount()}))
            self.make(*self.calls[-1])

    def stepwise(self, n):
        quote = self.agent.quote(
            "acme", f"{self.amount()} USD", action="refund", labels=self.labels()
        )
        approval = self.agent.approve(quote.id, quote.digest)
        if self.pick(True, False):
            self.admin.acting_as("dana").approve(quote.id, quote.digest)
        operation = self.agent.reserve(f"s{n}", quote.id, approval.id)
        if (then := self.pick("send", "send", "cancel", "leave")) == "send":
            self.agent.dispatch(operation.id, self.shop.receiver)
        elif then == "cancel":
            self.agent.cancel(operation.id)

    def answer(self, n):
        if self.asked:
            quote, person = self.pick(*self.asked[-3:]), self.person()
            if self.random.random() < 0.3:
                person.reject(quote.id, reason="too much")
                self.seen.add("rejected")
            else:
                person.approve(quote.id, quote.digest)

    def person(self):
        return self.admin.acting_as(self.pick("dana", "dana", "fin"))

    def wait(self, n):
        self.time.advance(self.pick(60, 3600, DAY, 3 * DAY))

    def later(self, n):
        if not (recent := list(self.admin.operations(limit=15))):
            return
        operation = self.pick(*recent)
        if operation.state != "succeeded":
            self.time.advance(600)
            self.admin.resolve(operation.id, self.pick(earmark.Applied(), earmark.NoEffect("no")))
        elif self.pick(True, False):
            self.admin.credit(operation.id, "5 USD", key=f"k{n}")
        else:
            self.admin.reverse(operation.id, reason="it bounced")

    def grant(self, n):
        where = self.pick(None, {"customer": "c1"})
        self.granted.append(self.person().grant("acme", "150 USD", expires_in=2 * DAY, where=where))

    def record(self, n):
        at = self.time.now() - self.pick(0, 2, 20) * DAY
        self.admin.record(
            "acme", "25 USD", action="refund", reference=f"r{n}", at=at, labels=self.labels()
        )

    def rare(self, n):
        if (what := self.pick("freeze", "revoke", "forget")) == "revoke" and self.granted:
            self.admin.revoke_grant(self.granted[-1].id)
        elif what == "forget":
            self.admin.forget("acme", "customer", self.labels()["customer"])
        else:
            self.admin.freeze("acme")
            try:
                self.call(n)
            finally:
                self.admin.unfreeze("acme")


@pytest.mark.backends("sqlite", "postgres")
@pytest.mark.parametrize("seed", range(int(os.environ.get("EARMARK_BACKTEST_SEEDS", "3"))))
def test_the_policy_in_force_changes_nothing(apply, past, shop, time, seed, monkeypatch):
    assert apply(RICH).code == 0
    history, began = History(seed, past, shop, time), time.now()
    for n in range(400):
        history.step(n)
    assert {"approval_required", "over_budget", "rejected", "outcome_unknown"} <= history.seen
    if seed % 2:
        monkeypatch.setattr(scratch, "IN_MEMORY", 0)
        monkeypatch.setattr(reading, "PAGE", 7)
    span, calls = (time.now() - began) / DAY, 400
    for days in (200, 100 - span * 0.3, 100 - span * 0.7):
        found = apply(RICH, "--backtest", f"{days:.3f}d", "--json").json
        assert found["changes"] == [], days
        assert 0 < found["calls"] < calls
        calls = found["calls"]
    assert apply(RICH.replace("70 USD/10", "30 USD/10"), "--backtest", "200d", "--json").json[
        "changes"
    ]
