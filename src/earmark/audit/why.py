"""`why`: one timeline for any id, from the event to the receipt."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby, islice

from earmark.admission.events import subject_of
from earmark.admission.tables import EVENTS, JOBS
from earmark.audit import words
from earmark.audit.entries import event_keys, read_facts
from earmark.audit.find import AnyId, find
from earmark.audit.trail import Trail
from earmark.spending import approvals, checks, counters, grants, sentences, votes
from earmark.spending.access import existing
from earmark.spending.refusals import REFUSALS
from earmark.spending.tables import APPROVALS, BUDGETS, GRANTS, OPERATIONS, QUOTES, RESOURCES
from earmark.store.command import query
from earmark.store.journal import Entry
from earmark.store.tx import Tx
from earmark.values.clock import stamp
from earmark.values.data import dumps
from earmark.values.errors import Denied, NotFound, escaped
from earmark.values.records import replace

MAX_STEPS = 500
_OPENING_STEPS = 100
_MAX_EVENTS = 10
MAX_FOUND = 10
LEFT_OUT = "Some steps are left out. `earmark export journal` has them all."


@dataclass(frozen=True)
class Step:
    """One journalled decision in words. `kind` is "noun.verb", and `subject` is that noun's id."""

    at: datetime
    actor: str
    kind: str
    subject: str
    text: str


@dataclass(frozen=True)
class Story:
    """How something stands now, and the steps that led there, oldest first."""

    id: str
    summary: str
    steps: tuple[Step, ...]
    truncated: bool = False

    def __str__(self) -> str:
        steps = [f"{stamp(step.at)}  {step.text}" for step in self.steps]
        return "\n".join([*steps, *[LEFT_OUT] * self.truncated, "", self.summary])


@query
def why(tx: Tx, id: AnyId) -> Story:
    """Explain an operation, quote, approval, job, event, grant, budget, task or resource by its id.

    `id` may also be a rule's name, or anything that `find` takes. Then the newest 10 records that
    it finds are explained.
    """
    trail, found = Trail(tx), find(tx, id, limit=MAX_FOUND)
    # An approval's story has its quote in it already.
    ids = [id] if tx.get(APPROVALS, id) else dict.fromkeys([id, *(one.id for one in found)])
    standing = list(dict.fromkeys(text for one in ids for text in _follow(tx, trail, one)))
    if found.next:
        standing.append(f"These are the newest {MAX_FOUND}. `earmark find` lists them all.")
    trail.read(None, id)
    if not standing and not trail.entries:
        if trail.withheld:
            raise Denied(f"{tx.actor} has no role that may read that. Ask an admin for one.")
        raise NotFound(
            f"The ledger has no record with the id {id}, and none with exactly that reference, key "
            "or label. `earmark operations`, `jobs`, `events` and `budgets` list what it has."
        )
    steps = _steps(trail)
    if not standing:
        standing = [f"Nothing has been recorded about {id} since {stamp(_latest(trail))}."]
    if too_long := len(steps) > MAX_STEPS:
        del steps[_OPENING_STEPS : _OPENING_STEPS - MAX_STEPS]
    return Story(id, escaped(" ".join(standing)), tuple(steps), trail.truncated or too_long)


def _follow(tx: Tx, trail: Trail, id: str) -> Iterator[str]:
    """Say how each thing with this id stands. Callers choose ids, so there may be several."""
    trail.operation(id)
    if (operation := tx.get(OPERATIONS, id)) and trail.may_read(operation.budget):
        yield words.of_operation(operation, tx.get(QUOTES, operation.quote_id))
    if (refusal := tx.get(REFUSALS, id)) and trail.may_read(refusal.budget):
        trail.refusal(refusal)
        yield words.of_refusal(refusal)
    approval = tx.get(APPROVALS, id)
    for quote_id in [id, *([approval.quote_id] if approval and approval.quote_id != id else [])]:
        if (quote := tx.get(QUOTES, quote_id)) is None:
            continue
        if is_named := votes.is_named(existing(tx, quote.budget), quote, tx.actor):
            trail.own("quote", quote.id)
        if is_named or trail.may_read(quote.budget):
            trail.uses(quote.id)
            answer = approvals.latest(tx, id) if quote.id == id else approval
            yield words.of_quote(quote, answer, checks.is_expired(quote.expires_at, tx.now))
    yield from _policy(tx, trail, id)
    job_ids = [id]
    for where, values in [
        ("id = ?", (id,)),
        ("id > ? AND id < ?", (f"{id}/", f"{id}0")),  # What routes made of a delivery.
        *(("id = ? AND source = ?", key) for key in event_keys(id)),
    ]:
        select = EVENTS.select.replace('"data"', "NULL")
        sql = f"{select} WHERE {where} AND variant = '' ORDER BY id, source LIMIT {_MAX_EVENTS}"
        for event in map(EVENTS.decode, tx.rows(sql, *values)):
            trail.read("event", subject_of(event.source, event.id))
            if trail.may_read(event.budget):
                yield words.of_event(event)
                job_ids += [event.job_id] if event.job_id else []
    for job_id in dict.fromkeys(job_ids):
        if (job := tx.get(JOBS, job_id)) and trail.may_read(job.budget):
            trail.work(job.id)
            yield words.of_job(job)
    if (budget := tx.get(BUDGETS, id)) and trail.may_read(id):
        trail.spending(id, whole=budget.owner is not None)
        if budget.job_id is not None:
            trail.job(budget.job_id)
        yield words.of_budget(budget, [counters.balance(tx, budget, one) for one in budget.limits])
    if (resource := tx.get(RESOURCES, id)) and trail.may_read(None):
        sql = "SELECT id FROM jobs WHERE lane = ? AND lane IS NOT NULL AND finished_at IS NULL"
        for (job_id,) in trail.related(sql, id):
            trail.job(job_id)
        yield words.of_resource(resource)


def _policy(tx: Tx, trail: Trail, id: str) -> Iterator[str]:
    """The grant with this id, and the rules with this name."""
    if (grant := tx.get(GRANTS, id)) and (grant.by == tx.actor or trail.may_read(grant.budget)):
        trail.own("grant", id)
        yield words.of_grant(grants.with_left(tx, grant), tx.now)
    named = "declared = 1 AND replace(rules, ?, '') <> rules"
    found = tx.scan(BUDGETS, ["path"], named, f'"name":{dumps(id)}') if id.isascii() else ()
    readable = (b for b in found if checks.may_read(existing(tx, b.path), tx.actor))
    for budget in islice(readable, MAX_FOUND):
        for rule in (rule for rule in budget.rules if rule.name == id):
            trail.rule(rule)
            yield f"The rule {id} of {budget.path} is: {sentences.of_rule(rule)}"


def _latest(trail: Trail) -> datetime:
    return max(entry.at for entry in trail.entries.values())


def _steps(trail: Trail) -> list[Step]:
    # Within a chain the order is exact, whatever a clock did. Only chains are merged by time.
    in_order = [trail.entries[key] for key in sorted(trail.entries)]
    chains = [list(chain) for _, chain in groupby(in_order, lambda entry: entry.chain)]
    told = (_step(trail, entry) for entry in heapq.merge(*chains, key=lambda entry: entry.at))
    steps = []
    for _, run in groupby(told, lambda step: (step.actor, step.text)):
        first, *repeats = run
        if repeats:
            times = f" ({len(repeats) + 1} times, the last at {stamp(repeats[-1].at)})"
            first = replace(first, text=first.text + times)
        steps.append(first)
    return steps


def _step(trail: Trail, entry: Entry) -> Step:
    tx, facts = trail.tx, read_facts(entry.facts)
    if entry.kind == "operation.started":
        sql = "SELECT action, budget, approval_id FROM operations WHERE id = ?"
        for action, budget, approval_id in tx.rows(sql, entry.subject):
            approval = tx.get(APPROVALS, approval_id)
            people = [voter for voter in approval.votes if voter != entry.actor] if approval else []
            facts |= {"action": action, "budget": budget, "votes": people}
            facts["unasked"] = None if people else "which needed no approver"
    elif entry.kind.endswith(".refused") and entry.actor != tx.actor:
        # A refusal is worded for its own caller, who may read more of the tree than this one.
        facts["reason"] = facts.get("reason") if trail.may_read(entry.chain) else None
    text = escaped(words.sentence(entry, facts))
    return Step(entry.at, entry.actor, entry.kind, entry.subject, text)
