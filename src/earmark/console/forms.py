"""What each button does, and what its person is told."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import NamedTuple

from earmark.admission import events, jobs
from earmark.admission.records import Outcome
from earmark.console import answering, freezes, glossary
from earmark.console.display import counted, link, money, named, titled
from earmark.console.glossary import Tone, worded
from earmark.ledger.session import Session
from earmark.spending import grants, inbox, operations, queries
from earmark.spending.approvals import NO_REASON
from earmark.spending.records import Operation, Quote
from earmark.values.amount import Amount
from earmark.values.errors import InvalidInput

GRANT_LIVES = {
    "1 hour": timedelta(hours=1),
    "1 day": timedelta(days=1),
    "7 days": timedelta(days=7),
    "30 days": timedelta(days=30),
}


class Fields(dict[str, str]):
    def __missing__(self, name: str) -> str:
        raise worded(InvalidInput, "Part of the form was not filled in, so nothing was changed.")

    @property
    def reason(self) -> str:
        return self.get("reason") or NO_REASON


class Notice(NamedTuple):
    """A banner: some words, a link to the record that they are about, and some more words."""

    before: str
    name: str = ""
    address: str = ""
    after: str = ""
    tone: Tone = "good"


class Question(NamedTuple):
    """What to ask before a form is taken. `button` sends it again, confirmed."""

    text: str
    button: str


class Form(NamedTuple):
    """`page` shows the record that the form is about, by the form's own fields."""

    page: str
    submit: Callable[[Session, Fields], Awaitable[Notice | Question]]


def _about(call: Quote | Operation, before: str, after: str = ".", tone: Tone = "good") -> Notice:
    whose = call.key or tuple(call.labels.values())
    name = f"{titled(call)} ({', '.join(whose[:2])})" if whose else titled(call)
    page = "quote" if isinstance(call, Quote) else "operation"
    return Notice(before, name, link(page, id=call.id), after, tone)


def _amount(text: str, unit: str) -> Amount:
    """What was typed, with or without its unit."""
    try:
        amount = Amount.parse(text if any(map(str.isalpha, text)) else f"{text} {unit}")
    except InvalidInput:
        words = f"“{text[:40]}” is not a clear amount. Write it as 1250.00, with no other marks."
        raise worded(InvalidInput, words) from None
    if amount.unit != unit:
        raise worded(InvalidInput, f"This payment is in {unit}. Give the amount in {unit}.")
    return amount


def _approved(approved: answering.Approved, more: str = "") -> Notice:
    quote, missing, obstacle = approved
    after = (
        f". It still needs {counted(missing, 'more approval')}.{more}" if missing else f".{more}"
    )
    if obstacle is not None:
        return _about(
            quote, "You approved ", f"{after} It cannot be paid now. {obstacle.words}", "warn"
        )
    return _about(quote, "You approved ", after)


async def _approve(session: Session, form: Fields) -> Notice:
    return _approved(await session.run(answering.approve, form["id"], form["digest"]))


async def _grant(session: Session, form: Fields) -> Notice:
    quote = (await session.run(inbox.review, form["id"])).quote
    limit, lasts = _amount(form["limit"], quote.amount.unit), form["lasts"]
    if lasts not in GRANT_LIVES:
        raise worded(InvalidInput, "Choose how long the standing approval lasts.")
    approved = await session.run(
        answering.approve_and_grant,
        quote.id,
        form["digest"],
        limit,
        GRANT_LIVES[lasts],
        form.get("label") or None,
        form.get("note") or None,
    )
    return _approved(approved, f" Your standing approval covers {money(limit)} more, for {lasts}.")


async def _revoke_grant(session: Session, form: Fields) -> Notice:
    grant = await session.run(grants.revoke_grant, form["id"])
    return Notice(f"You ended the standing approval of {grant.by} for {money(grant.limit)}.")


async def _reject(session: Session, form: Fields) -> Notice | Question:
    if not form.get("reason") and "confirmed" not in form:
        return Question("Reject this request without giving a reason?", "Yes, reject it")
    return _about(await session.run(answering.reject, form["id"], form.reason), "You rejected ")


async def _revoke(session: Session, form: Fields) -> Notice:
    quote = await session.run(answering.revoke, form["id"], form["approval"], form.reason)
    return _about(quote, "You took back the approval of ", ". It will not be paid.")


async def _resolve(session: Session, form: Fields) -> Notice | Question:
    if not form.get("note"):
        raise worded(
            InvalidInput, "Add a note that says how you know. It is kept with the payment."
        )
    if form["outcome"] not in ("applied", "no_effect"):
        raise worded(InvalidInput, "Say whether it was paid or not.")
    paid, cost = form["outcome"] == "applied", None
    if paid and form.get("cost"):
        shown = await session.run(queries.operation, form["id"])
        cost = _amount(form["cost"], shown.amount.unit)
        if answering.is_unlikely(shown, cost) and "confirmed" not in form:
            asked = f"This payment was for {money(shown.amount)}, and you typed {money(cost)}."
            return Question(f"{asked} Is that right?", f"Yes, {money(cost)} was paid")
    done = await session.run(answering.resolve, form["id"], form["seen"], paid, cost, form["note"])
    result = f"paid: {money(done.committed)}" if paid else "not paid. Nothing is on hold for it"
    return _about(done, "You recorded ", f" as {result}.")


async def _cancel(session: Session, form: Fields) -> Notice:
    operation = await session.run(operations.cancel, form["id"])
    return _about(operation, "You cancelled ", ". It was not paid, and nothing is on hold for it.")


async def _freeze(session: Session, form: Fields) -> Notice:
    await session.run(freezes.freeze, path := form["path"], form.reason)
    return Notice("You froze ", path, link("budget", path=path), ". Nothing new is paid from it.")


async def _unfreeze(session: Session, form: Fields) -> Notice:
    above = await session.run(freezes.unfreeze, path := form["path"], form.get("seen") or "none")
    if above:
        still = f", but it still cannot pay, because {above[0].path} is frozen."
        return Notice("You lifted the freeze of ", path, link("budget", path=path), still, "warn")
    return Notice("You unfroze ", path, link("budget", path=path), ".")


async def _retry_job(session: Session, form: Fields) -> Notice:
    job = await session.run(jobs.retry_job, form["id"])
    return Notice("", named(job.workflow), link("job", id=job.id), " will be tried again.")


async def _cancel_job(session: Session, form: Fields) -> Notice:
    job = await session.run(jobs.cancel_job, form["id"], reason=form.reason)
    name, address = named(job.workflow), link("job", id=job.id)
    if job.finished_at is None:
        waits = ". It ends once the outcome of its payment is known."
        return Notice("You cancelled ", name, address, waits, "warn")
    return Notice("You cancelled ", name, address, ".")


async def _readmit(session: Session, form: Fields) -> Notice:
    decision = await session.run(events.readmit, source := form["source"], id := form["id"])
    address = link("event", source=source, id=id)
    if decision.outcome in (Outcome.ADMITTED, Outcome.AHEAD):
        return Notice("The event ", id, address, " was accepted this time.")
    outcome = glossary.EVENTS[decision.original or decision.outcome].words.lower()
    return Notice("The event ", id, address, f" still started nothing: {outcome}.", "bad")


FORMS = {
    "approve": Form("quote", _approve),
    "grant": Form("quote", _grant),
    "reject": Form("quote", _reject),
    "revoke": Form("quote", _revoke),
    "revoke-grant": Form("answered", _revoke_grant),
    "resolve": Form("operation", _resolve),
    "cancel": Form("operation", _cancel),
    "freeze": Form("budget", _freeze),
    "unfreeze": Form("budget", _unfreeze),
    "retry-job": Form("job", _retry_job),
    "cancel-job": Form("job", _cancel_job),
    "readmit": Form("event", _readmit),
}
