"""The journal and the records, in plain words. No I/O."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from earmark.admission.records import Delivery, Job
from earmark.spending import sentences
from earmark.spending.records import Approval, Balance, Budget, Grant, Operation, Quote, Resource
from earmark.spending.refusals import Refusal
from earmark.spending.transitions import RELEASED, RESERVED, SUCCEEDED, UNKNOWN
from earmark.store.journal import Entry
from earmark.values.clock import stamp

MAX_QUOTED = 300

# A sentence is a lead and its clauses. A clause is left out when its fact is missing.
_SENTENCES: dict[str, tuple[str, ...]] = {
    "event.admitted": ("The event {subject} was admitted", " to {workflow}", ", as {job}"),
    "event.ahead": ("The event {subject} came early", ", so {job} waits"),
    "event.duplicate": ("The event {subject} came again, and started nothing new",),
    "event.conflict": ("The event {subject} was refused as a conflict",),
    "event.overlap": ("The event {subject} overlaps other work, and made no new job",),
    "event.stale": ("The event {subject} was refused as stale",),
    "event.expired": ("The event {subject} was refused as expired",),
    "event.denied": ("The event {subject} was denied",),
    "event.unsupported": ("The event {subject} was refused as unsupported",),
    "event.unreadable": ("The event {subject} could not be read",),
    "job.running": ("{subject} was claimed by {actor}", ", for attempt {attempt}"),
    "job.pending": ("{subject} became pending",),
    "job.waiting": ("{subject} began to wait", " for {quote}"),
    "job.unknown": ("{subject} became unknown", ", and ends as {then} once it is settled"),
    "job.coalesced": ("{subject} took over a newer event", ", {event}"),
    "job.replayed": ("{subject} repeated a call that had succeeded", " as {operation}", ", so nothing was sent"),
    "job.put_off": ("{subject} was put off",),
    "job.denied": ("{subject} was denied",),
    "job.superseded": ("{subject} was superseded",),
    "job.succeeded": ("{subject} succeeded",),
    "job.failed": ("{subject} failed",),
    "job.expired": ("{subject} expired",),
    "job.cancelled": ("{subject} was cancelled by {actor}",),
    "budget.opened": ("{actor} opened the task {subject}", ", limited to {limits}"),
    "budget.frozen": ("{actor} froze {subject}",),
    "budget.unfrozen": ("{actor} unfroze {subject}",),
    "budget.rule_set": ("{actor} set the rule {rule} of {subject}", ", with the limit {limit}", " for each {per}"),
    "budget.rule_removed": ("{actor} removed the rule {rule} of {subject}",),
    "grant.made": ("{actor} granted up to {limit} from {budget}, as {subject}", ", until {expires_at}"),
    "grant.revoked": ("{actor} revoked the grant {subject}",),
    "operation.granted": ("The vote of {voter} for {subject} came from the grant {grant}",),
    "operation.observed": ("The rule {rule} of {budget} is only observed, or it would have {outcome}",),
    "quote.made": ("{actor} proposed", " {action}", " for {amount}", " from {budget}", ", as {subject}"),
    "quote.approved": ("{actor} approved {subject}", ", which still needs {missing} more"),
    "quote.rejected": ("{actor} rejected {subject}",),
    "quote.revoked": ("{actor} revoked the approval of {subject}",),
    "quote.withdrawn": ("The request {subject} was withdrawn",),
    "operation.reserved": ("{subject} was reserved by {actor}", ", holding {amount}", " under the approval {approval}"),
    "operation.claimed": ("{subject} passed its rechecks, and was recorded as unknown before it was sent",),
    "operation.started": (
        "{actor} called", " {action}", " for {amount}", " from {budget}", ", approved by {votes}", ", {unasked}",
        ". The money was held, and {subject} was recorded as unknown before it was sent",
        " (tool call {tool_call_id})",
    ),
    "operation.unanswered": ("{subject} got no answer, so its money stayed held",),
    "operation.looked_up": ("A lookup settled nothing about {subject}", ": it ended with {error}"),
    "operation.succeeded": ("{subject} succeeded", ", {witness}", ", and {amount} was committed"),
    "operation.released": ("{subject} was released", ", {witness}"),
    "operation.pending": ("{subject} was pending", ", {witness}", ", and is expected by {until}"),
    "operation.amended": ("{actor} amended {subject}", ", so that {amount} is committed"),
    "operation.reversed": ("{actor} reversed {subject}", ", and {amount} came back"),
    "operation.recorded": (
        "{actor} recorded", " {action}", " for {amount}", " in {budget}",
        " as {subject}, which was paid outside the gate", " at {paid_at}",
    ),
    "operation.disputed": ("{subject} was disputed", ", {witness}", ", and stayed held"),
    "operation.contradicted": ("{subject} was contradicted", ", {witness}"),
    "operation.noted": ("More evidence on {subject} was noted", ", {witness}", ", for {amount}"),
    "operation.credited": ("{actor} credited", " {amount}", " back to {subject}", ", under the key {key}"),
    "resource.ignored": ("{actor} gave {subject} an older version", ", {version}", ", and it stayed at {current}"),
    "budget.erased": ("{actor} erased", " {count}", " of the {records}", " under {subject} that had one value of the label {label}"),
    "ledger.pruned": ("{actor} pruned {subject}", ", {count} in all", ", that had finished by {before}"),
    "actor.flooded": ("{subject} was refused", " {refusals} times in one hour"),
}  # fmt: skip
_WITNESSES = {
    "apply": "on the receiver's answer",
    "lookup": "on what a lookup found",
    "cancel": "on the receiver's answer to a cancel",
    "deadline": "on a lookup after its deadline",
    "event": "on an event from the receiver",
    "estimate": "by an estimate of its maximum",
}
_JOB_ENDS = {
    "succeeded": "succeeded",
    "failed": "failed",
    "expired": "expired",
    "denied": "was denied",
    "superseded": "was superseded",
    "cancelled": "was cancelled",
}
_OUTCOMES = {
    "admitted": "was admitted",
    "ahead": "came early",
    "overlap": "overlapped other work",
    "denied": "was denied",
}
_ATTEMPTS = {
    "begin_call": "call",
    "open_task": "open",
    "claim_dispatch": "dispatch",
    "end_call": "settle",
    "begin_lookup": "reconcile",
    "end_lookup": "reconcile",
    "follow_payment": "follow a payment of",
}


def sentence(entry: Entry, facts: dict[str, Any]) -> str:
    """Tell one entry. A kind with no sentence of its own is told by its name and its facts."""
    noun, _, verb = entry.kind.partition(".")
    facts = dict(facts)
    reason, note = facts.pop("reason", None), facts.pop("note", None)
    if verb == "refused":
        text = _refusal(entry, facts)
    elif entry.kind in _SENTENCES:
        by = facts.get("by")
        witness = f"on the word of {entry.actor}" if by == "person" else _WITNESSES.get(str(by))
        known = {**facts, "witness": witness, "subject": entry.subject, "actor": entry.actor}
        text = _fill(_SENTENCES[entry.kind], known)
    else:
        text = f"The {noun} {entry.subject} was {verb.replace('_', ' ') or 'noted'}"
        text += f" by {entry.actor}" if verb in ("set", "created", "revoked") else ""
        details = [f"{name}: {_value(fact)}" for name, fact in facts.items() if name != "digest"]
        text += f" ({'; '.join(details)})" if details and noun != "event" else ""
    if facts.get("readmitted"):
        text += f", when {entry.actor} had it decided again"
    text = _closed(f"{text}: {reason}" if reason else text)
    return f"{text} Note: {_closed(str(note))}" if note and note != reason else text


def _refusal(entry: Entry, facts: dict[str, Any]) -> str:
    command = str(facts.get("command", "change"))
    attempt = _ATTEMPTS.get(command, command.removesuffix("_job").replace("_", " "))
    if command == "begin_call":
        attempt = {"quote.refused": "use", "operation.refused": "repeat"}.get(entry.kind, attempt)
    target = [" {action}", " for {amount}", " in {subject}"]
    if entry.kind == "command.refused":
        target = []
    elif "action" not in facts:
        target = [" {subject}", " for {amount}"]
    clauses = ["{actor} tried to {attempt}", *target, ", and was refused", " ({code})"]
    return _fill(
        clauses, {**facts, "actor": entry.actor, "subject": entry.subject, "attempt": attempt}
    )


def _fill(clauses: Sequence[str], facts: dict[str, Any]) -> str:
    # A count of zero and an empty list are not worth a clause.
    return filled(clauses, {name: _value(fact) for name, fact in facts.items() if fact})


def filled(clauses: Sequence[str], known: Mapping[str, str]) -> str:
    """The clauses with their fields filled in, less each one that has a field not `known`."""
    text = ""
    for clause in clauses:
        try:
            text += clause.format_map(known)
        except KeyError:
            continue
    return text


def _value(fact: Any) -> str:
    if isinstance(fact, bool):
        return "yes" if fact else "no"
    if isinstance(fact, list | tuple):
        return _short(", ".join(map(str, fact))) or "none"
    return str(fact)


def _short(text: str) -> str:
    return text if len(text) <= MAX_QUOTED else text[: MAX_QUOTED - 3] + "..."


def _data(data: Any) -> str:
    return _short(json.dumps(data, ensure_ascii=False, default=str))


def _closed(text: str) -> str:
    return text if text.endswith((".", "!", "?")) else text + "."


def of_operation(operation: Operation, quote: Quote | None) -> str:
    o = operation
    doubt = "disputed" if o.disputed else "pending" if o.pending else "unknown"
    paid = "was paid outside the gate" if o.outside else "succeeded"
    text = f"The operation {o.id} ({o.action} for {o.amount}, from {o.budget}) "
    text += {
        RESERVED: f"is reserved: {o.held} is held, and nothing has been sent",
        UNKNOWN: f"is {doubt}, so {o.held} stays held",
        SUCCEEDED: f"{paid}, and committed {o.committed}",
        RELEASED: f"was {'reversed' if o.reversed else 'released'}, and spent nothing",
    }[o.state]
    text += f", of which {o.credited} came back" if o.credited.micros else ""
    text = _closed(f"{text}: {o.reason}" if o.reason else text)
    text += _about(o.labels, o.key, bool(o.erased))
    if o.reference is not None:
        text += f" Its reference is {o.reference}."
    if o.state is UNKNOWN and o.lookups > 1:
        text += f" It has been looked up {o.lookups:,} times."
    if o.state is UNKNOWN or o.contradicted:
        text += f" Its idempotency key is {o.idempotency_key}."
        text += f" An approver can settle it with `earmark resolve {o.id}`."
    if quote is not None and quote.args:
        text += f" Arguments: {_data(quote.args)}."
    if o.result is not None:
        text += f" Receipt: {_data(o.result)}."
    return text + (" Its receipt is no longer kept." if o.result_gone else "")


def _about(
    labels: Mapping[str, str], key: Sequence[str] | None = None, erased: bool = False
) -> str:
    text = f" Labels: {_data(labels)}." if labels else ""
    text += f" Key: {_data(key)}." if key else ""
    return text + (" Its labels, key and content were erased." if erased else "")


def of_refusal(refusal: Refusal) -> str:
    r = refusal
    text = f"The call {r.id} ({r.action} for {r.amount}, from {r.budget}) was refused as {r.code}"
    text += f" by the rule {r.rule}" if r.rule else ""
    text += f", {r.times:,} times, the last" if r.times > 1 else ""
    return f"{text} at {stamp(r.last_at)}.{_about(r.labels, r.key, bool(r.erased))}"


def of_quote(quote: Quote, approval: Approval | None, expired: bool) -> str:
    about = _about(quote.labels, quote.key, bool(quote.erased))
    asked = " and ".join(f"the rule {one.rule} of {one.budget}" for one in quote.asked or ())
    why = f" It was put to people by {asked}." if asked else ""
    return _state_of_quote(quote, approval, expired) + why + about


def of_grant(grant: Grant, now: datetime) -> str:
    ends = f"{'ended' if now >= grant.expires_at else 'ends'} at {stamp(grant.expires_at)}"
    ends = f"was revoked at {stamp(grant.revoked_at)}" if grant.revoked_at else ends
    return f"By the grant {grant.id}, {sentences.of_grant(grant)} It has {grant.left} left, and {ends}."


def _state_of_quote(quote: Quote, approval: Approval | None, expired: bool) -> str:
    text = f"The quote {quote.id} ({quote.action} for {quote.amount}, from {quote.budget}) "
    if approval is None:
        text += "has no approval"
    else:
        text += f"has the approval {approval.id}, which is {approval.state}"
        text += f" by the operation {approval.operation_id}" if approval.state == "used" else ""
        if approval.reason or approval.operation_id:
            return _closed(f"{text}: {approval.reason}" if approval.reason else text)
    return f"{text}. It {'expired' if expired else 'expires'} at {stamp(quote.expires_at)}."


def of_job(job: Job) -> str:
    attempts = f"{job.attempts} attempt{'s' * (job.attempts != 1)}"
    text = f"The job {job.id} ({job.workflow}, {attempts}) "
    text += _JOB_ENDS.get(job.state, f"is {job.state}")
    text = _closed(f"{text}: {job.reason}" if job.reason else text) + _about(job.labels)
    return f"{text} Last error: {_closed(_short(job.errors[-1]))}" if job.errors else text


def of_event(event: Delivery) -> str:
    about = f", on {event.resource}" if event.resource else ""
    about += f" at version {event.version}" if event.version is not None else ""
    text = f"The event {event.source}/{event.id} ({event.workflow}{about}) "
    text += _OUTCOMES.get(event.outcome, f"was refused as {event.outcome}")
    return _closed(f"{text}: {event.reason}" if event.reason else text) + _about(event.labels)


def of_budget(budget: Budget, balances: Sequence[Balance]) -> str:
    name = f"The task {budget.path}" if budget.owner else f"The budget {budget.path}"
    figures = "; ".join(
        f"{b.available} available of {b.limit} ({b.held} held, {b.committed} committed)"
        for b in balances
    )
    text = f"{name} has {figures or 'no limit of its own'}."
    if budget.frozen is not None:
        text += f" It is frozen: {_closed(budget.frozen)}"
    if not budget.owner:
        text += f" `earmark operations {budget.path}` lists all that is spent under it."
    return text


def of_resource(resource: Resource) -> str:
    version = "no version" if resource.version is None else f"version {resource.version}"
    allowed = "allowed" if resource.allowed else "not allowed"
    allowed += f" to {_value(resource.actors)}" if resource.allowed and resource.actors else ""
    return f"The resource {resource.id} has {version}, and is {allowed}."
