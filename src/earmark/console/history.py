"""What happened to a record, told from the journal in a payer's words."""

from __future__ import annotations

from datetime import datetime, tzinfo
from itertools import groupby
from typing import Any, NamedTuple

from earmark.audit.entries import event_keys, read_facts
from earmark.audit.trail import Trail
from earmark.audit.words import filled
from earmark.console import glossary
from earmark.console.display import counted, link, named, restyled, sentence, titled
from earmark.console.glossary import Tone
from earmark.spending.tables import OPERATIONS, QUOTES
from earmark.store.journal import Entry
from earmark.store.tx import Tx
from earmark.values.errors import Code

MAX_STEPS = 200

# A step is its tone and its clauses. A clause is left out when its fact is missing.
_STEPS: dict[str, tuple[Tone, *tuple[str, ...]]] = {
    "event.admitted": ("quiet", "The event {subject} came in, and started a job"),
    "event.ahead": ("warn", "The event {subject} came early, so its job waits"),
    "event.duplicate": ("quiet", "The event {subject} came again, and started nothing new"),
    "event.conflict": ("warn", "The event {subject} came again, changed, and started nothing"),
    "event.overlap": ("quiet", "The event {subject} came in, and started nothing new"),
    "event.stale": ("quiet", "The event {subject} was out of date"),
    "event.expired": ("quiet", "The event {subject} came too late"),
    "event.denied": ("bad", "The event {subject} was not allowed"),
    "event.unsupported": ("bad", "The event {subject} is not supported"),
    "event.unreadable": ("bad", "The event {subject} could not be read"),
    "job.running": ("quiet", "{actor} started work"),
    "job.pending": ("quiet", "The job was queued"),
    "job.waiting": ("warn", "The job began to wait"),
    "job.unknown": ("warn", "The job began to wait for the outcome of a payment"),
    "job.coalesced": ("quiet", "The job took over a newer event"),
    "job.put_off": ("warn", "The job was put off"),
    "job.denied": ("bad", "The job was not allowed to go on"),
    "job.superseded": ("quiet", "The job was replaced"),
    "job.succeeded": ("good", "The job was done"),
    "job.failed": ("bad", "The job failed"),
    "job.expired": ("quiet", "The job expired"),
    "job.cancelled": ("quiet", "The job was cancelled"),
    "job.replayed": ("good", "Its payment was already paid, so nothing was sent again"),
    "budget.set": ("quiet", "{actor} changed the settings of the budget"),
    "budget.frozen": ("bad", "{actor} froze {subject}"),
    "budget.unfrozen": ("good", "{actor} unfroze {subject}"),
    "budget.rule_set": ("quiet", "{actor} set the rule “{rule}”"),
    "budget.rule_removed": ("quiet", "{actor} removed the rule “{rule}”"),
    "budget.erased": ("quiet", "{actor} erased the details of one {label}"),
    "grant.made": ("good", "{actor} gave a standing approval", " for up to {limit}"),
    "grant.revoked": ("bad", "{actor} ended a standing approval"),
    "quote.made": ("quiet", "{actor} asked to pay", " {amount}"),
    "quote.approved": ("good", "{actor} approved it", ", and it needed {missing} more"),
    "quote.rejected": ("bad", "{actor} rejected it"),
    "quote.revoked": ("bad", "{actor} took the approval back"),
    "quote.withdrawn": ("quiet", "The request was no longer needed"),
    "operation.granted": ("good", "It was approved under the standing approval of {voter}"),
    "operation.observed": ("warn", "The rule “{rule}” is on trial. If enforced, it would have {would}"),
    "operation.reserved": ("busy", "{actor} put", " {amount}", " on hold"),
    "operation.claimed": ("busy", "It was sent to the provider"),
    "operation.started": ("busy", "{actor} sent a payment", " of {amount}", " to the provider"),
    "operation.unanswered": ("warn", "No answer came back, so the money stayed on hold"),
    "operation.looked_up": ("warn", "Earmark asked the provider about it, and learned nothing"),
    "operation.pending": ("busy", "The provider accepted it, and had not finished"),
    "operation.succeeded": ("good", "It was paid", ": {amount}", ", {witness}"),
    "operation.released": ("quiet", "It was not paid", ", {witness}"),
    "operation.amended": ("warn", "{actor} corrected what was paid", " to {amount}"),
    "operation.reversed": ("bad", "It failed after it was paid", ", and {amount} came back"),
    "operation.recorded": ("good", "{actor} recorded a payment", " of {amount}", " that was made outside Earmark"),
    "operation.disputed": ("bad", "It needed a check, and the money stayed on hold"),
    "operation.contradicted": ("bad", "It needed a check"),
    "operation.noted": ("quiet", "Its outcome was reported again", ", {witness}"),
    "operation.credited": ("good", "{amount} came back"),
    "resource.set": ("quiet", "{actor} updated {subject}", " to version {version}"),
    "resource.ignored": ("quiet", "{actor} reported an older version of {subject}"),
}  # fmt: skip
_UNTOLD = ("budget.opened",)
_TOLD_WITHOUT_REASON = ("operation.unanswered", "job.unknown")
_WOULD = {"refused": "refused this", "asked": "asked for approval"}


class Step(NamedTuple):
    """`address` and `name` lead to the record that it is about, if that is not the page's own."""

    at: datetime
    tone: Tone
    text: str
    address: str = ""
    name: str = ""


class History(NamedTuple):
    steps: list[Step]
    whole: bool


def told(trail: Trail, zone: tzinfo, *own: str) -> History:
    """The entries of a trail, oldest first. `own` has the ids that the page itself is about."""
    entries = sorted(trail.entries.values(), key=lambda entry: (entry.at, entry.chain, entry.seq))
    said = ((entry, step) for entry in entries if (step := _step(trail.tx, entry, zone)))
    steps, linked = [], set(own)
    for _, run in groupby(said, lambda pair: (pair[0].subject, pair[1].text)):
        (entry, step), *repeats = run
        if repeats:
            step = step._replace(
                text=f"{step.text} This happened {counted(len(repeats) + 1, 'time')}."
            )
        if entry.subject not in linked:
            linked.add(entry.subject)
            step = Step(*step[:3], *_record(trail.tx, entry))
        steps.append(step)
    return History(steps[-MAX_STEPS:], not trail.truncated and len(steps) <= MAX_STEPS)


def _step(tx: Tx, entry: Entry, zone: tzinfo) -> Step | None:
    facts = read_facts(entry.facts)
    if entry.kind.endswith(".refused"):
        return _refusal(entry, facts, zone)
    # A proposer's own vote is only how it asks.
    quote = tx.get(QUOTES, entry.subject) if entry.kind == "quote.approved" else None
    if entry.kind in _UNTOLD or (quote and quote.proposer == entry.actor):
        return None
    tone, *clauses = _STEPS.get(entry.kind, ("quiet", "{actor} made a change"))
    witness = {"person": f"according to {entry.actor}", "estimate": "by an estimate"}
    known = {name: restyled(str(fact), zone) for name, fact in facts.items() if fact}
    known |= {"actor": entry.actor, "subject": entry.subject}
    for name, words in (
        ("witness", witness.get(known.get("by", ""))),
        ("would", _WOULD.get(known.get("outcome", ""))),
    ):
        known |= {name: words} if words else {}
    reason = None if entry.kind in _TOLD_WITHOUT_REASON else facts.get("reason")
    if entry.kind.startswith(("job.", "event.")):
        why = glossary.of_system_reason(reason, zone)
    elif facts.get("code") not in (None, Code.APPROVAL_REJECTED):
        why = glossary.of_refusal(facts["code"])
    else:
        why = glossary.of_error(reason or "", zone)
    note = facts.get("note")
    noted = f"Note: {sentence(str(note))}" if note and note != reason else ""
    return Step(entry.at, tone, " ".join(filter(None, [f"{filled(clauses, known)}.", why, noted])))


def _refusal(entry: Entry, facts: dict[str, Any], zone: tzinfo) -> Step | None:
    code = facts.get("code")
    if code == Code.APPROVAL_REQUIRED:
        return None  # To the agent that is a refusal. To a person, the request is waiting.
    if "action" in facts and "amount" in facts:
        tried = f"{named(facts['action'])} for {restyled(facts['amount'], zone)} was refused."
    elif facts.get("command") in ("begin_call", "reserve", "claim_dispatch"):
        tried = f"{entry.actor} tried to pay it, and nothing was sent."
    else:
        return Step(entry.at, "quiet", f"{entry.actor} tried to change it, and nothing changed.")
    return Step(entry.at, "bad", f"{tried} {glossary.of_refusal(code, facts.get('rule'))}")


def _record(tx: Tx, entry: Entry) -> tuple[str, str]:
    noun, id = entry.kind.partition(".")[0], entry.subject
    if noun == "operation" and (operation := tx.get(OPERATIONS, id)):
        # A refused reservation may have asked for an id that is another budget's.
        if not entry.kind.endswith(".refused"):
            return link(noun, id=id), titled(operation)
    elif noun == "quote" and (quote := tx.get(QUOTES, id)):
        return link(noun, id=id), f"Request: {titled(quote)}"
    elif noun == "job":
        return link(noun, id=id), "Open the job"
    elif noun == "event" and len(keys := event_keys(id)) == 1:
        return link(noun, source=keys[0][1], id=keys[0][0]), "Open the event"
    return "", ""
