"""A payer's words for the ledger's. Every page takes its states and its reasons from here.

An operation is a *payment*, a quote a *request*, a receiver the *provider*, and a grant a *standing
approval*. Money is *paid*, *on hold*, *left* or has *come back*.
"""

from __future__ import annotations

import re
from datetime import datetime, tzinfo
from typing import Any, Literal, NamedTuple

from earmark.console.display import capital, restyled, sentence, spaced
from earmark.spending import sentences, transitions
from earmark.spending.approvals import NO_REASON
from earmark.spending.records import Approval, ApprovalState, Grant, Operation, Rule
from earmark.spending.votes import CHANGED
from earmark.values.errors import BY_CODE, Code, EarmarkError

Tone = Literal["good", "busy", "warn", "bad", "quiet"]


class Status(NamedTuple):
    words: str
    tone: Tone


PAID = Status("Paid", "good")
NOT_PAID = Status("Not paid", "quiet")
REVERSED = Status("Reversed", "bad")
ON_HOLD = Status("On hold", "busy")
IN_PROGRESS = Status("In progress", "busy")
NOT_KNOWN = Status("Outcome not known", "warn")
TO_CHECK = Status("Needs a check", "bad")
WAITING = Status("Waiting for approval", "warn")
APPROVED = Status("Approved and not yet paid", "busy")
REJECTED = Status("Rejected", "bad")
TAKEN_BACK = Status("Approval taken back", "bad")
WITHDRAWN = Status("No longer needed", "quiet")
EXPIRED = Status("Expired", "quiet")
REFUSED = Status("Refused", "bad")
FROZEN = Status("Frozen", "bad")

PAYMENTS = {
    "succeeded": PAID,
    "reserved": ON_HOLD,
    "unknown": Status("In progress or not known", "warn"),
    "released": NOT_PAID,
}
ANSWERS = {
    "approved": Status("Approved", "good"),
    "rejected": REJECTED,
    "revoked": Status("Taken back", "bad"),
}
JOBS = {
    "succeeded": Status("Done", "good"),
    "pending": Status("Queued", "busy"),
    "running": IN_PROGRESS,
    "waiting": Status("Waiting", "warn"),
    "unknown": NOT_KNOWN,
    "failed": Status("Failed", "bad"),
    "expired": EXPIRED,
    "denied": Status("Not allowed", "bad"),
    "superseded": Status("Replaced", "quiet"),
    "cancelled": Status("Cancelled", "quiet"),
}
EVENTS = {
    "admitted": Status("Accepted", "good"),
    "ahead": Status("Came early", "warn"),
    "overlap": Status("Already in hand", "quiet"),
    "stale": Status("Out of date", "quiet"),
    "expired": EXPIRED,
    "conflict": Status("Came again, changed", "warn"),
    "denied": Status("Not allowed", "bad"),
    "unsupported": Status("Not supported", "bad"),
    "unreadable": Status("Could not be read", "bad"),
}

_REFUSALS = {
    Code.INVALID_INPUT: "Something in it is missing or cannot be used",
    Code.NOT_FOUND: "What it refers to does not exist",
    Code.DENIED: "It is not allowed",
    Code.CONFLICT: "It does not agree with what is already recorded",
    Code.EXPIRED: "The request has expired",
    Code.RESOURCE_CHANGED: "What it is about has changed since it was asked for",
    Code.APPROVAL_REQUIRED: "It needs approval",
    Code.APPROVAL_REJECTED: "It was rejected, or its approval was taken back",
    Code.APPROVAL_MISMATCH: "It is not the request that was shown",
    Code.APPROVAL_USED: "Its approval has already been used",
    Code.OVER_BUDGET: "There is not enough left in the budget",
    Code.LEASE_LOST: "Its job had already stopped",
    Code.OUTCOME_UNKNOWN: "The outcome of its payment is not known yet",
    Code.UNAVAILABLE: "Earmark could not be reached",
    Code.CORRUPT: "Its record is damaged",
}
_BY_RULE = {
    Code.OVER_BUDGET: "It would pass the limit of the rule “{}”",
    Code.INVALID_INPUT: "It lacks a label that the rule “{}” needs",
}
_ERRORS = {error.__name__: code for code, error in BY_CODE.items()}

# The reasons that the ledger stores with a record, in this release or an earlier one.
_REASONS = {
    re.escape(CHANGED): "It was changed or turned down after it was first put to people",
    r"the call ended with .*": "It was sent, and no answer came back",
    r"(?:the action raised|the server's error matched) .*": "It was turned down, and no money moved",
    r"it was paid outside the gate": "It was paid outside Earmark",
    r"a person found no effect": "A person found that it was not paid",
    r"a person undid its reversal, but .*": "A person confirmed that it was paid, but the provider says that it failed",
    r"its receiver has made a second payment under its key, (.*)": r"The provider has paid it a second time, as \1",
    r"its unknown operations were settled": "The outcome of its payments is now known",
    r"its receiver has accepted it, and has not finished": "The provider has accepted it, and has not finished",
    r"it was quoted at (.+), but the receiver reports (.+)": r"\1 was asked for, but the provider reports \2",
    r"it was settled at (.+), but the receiver reports (.+)": r"It was recorded as \1, but the provider reports \2",
    r"it was \w+ at .+, but the receiver ran other content": "The provider did something other than what was asked",
    r"it was released, and then evidence showed .*": "It was recorded as not paid, and then the provider showed that it was paid",
    r"a person released it, but .*": "It was recorded as not paid, but the provider has accepted it and may yet pay",
    r"it succeeded, but its receiver .*": "It was recorded as paid, but the provider now says that it was not",
    r"the receiver has no record .*": "The provider has no record of it, and it is too late for it to arrive",
    r"it was reversed, and a person undid that": "It was reversed, and then a person confirmed that it was paid",
    r"its quote expired .*": "Its request expired before it was sent",
    r"its quote was rejected: (.*)": r"Its request was rejected: \1",
    r"its approval was revoked: (.*)": r"Its approval was taken back: \1",
    r"(?:withdrawn, since )?the call was made again .*": "It was asked for again with other details",
    r"(?:withdrawn, since )?the call has run": "It was paid under another request",
    r"(?:withdrawn, since )?its resource has changed": "What it is about has changed",
    r"(?:withdrawn, since )?its job is \w+": "Its job has ended",
    r"withdrawn, since (.*)": r"\1",
    r"one of its operations is unknown": "The outcome of one of its payments is not known",
    r"(?:its|the) lease (?:of attempt \d+ )?lapsed(.*)": r"Its worker stopped answering\1",
    r"job_\w+ took its place": "A newer job took its place",
    r"job_\w+ already stands for this work": "Another job already covers this work",
    r"its refresh failed .*": "The latest state of what it is about could not be read",
    r"the ledger has not seen (.+) yet": r"Earmark has not been told of \1 yet",
    r"an event with this id had other content": "An earlier event had the same id and other content",
    r"this call is for (.+); (\S+ rejected .+)": r"It is for \1. Also, \2",
    r"(.+); (\S+ rejected .+)": r"\1. Also, \2",
    r"this call is for (.+)": r"It is for \1",
    r"(\S+) needs approval above (.+)": r"Payments above \2 from \1 need approval",
    r"the rule (\S+) of (\S+) asks about it": r"The rule “\1” of \2 asks for approval",
    r"(\S+) asks about it": r"The budget \1 asks for approval",
    r"(\S+ rejected \S+ \S+ for .+)": r"Earlier, \1",
    r"every (\S+)( .*)?needs approval": r"Every \1\2payment needs approval",
    r"(.+ (?:would reach|cannot be counted in) \S+ .+|(?:it|its event) expired at .+)": r"\1",
}  # fmt: skip
_PATTERNS = [(re.compile(pattern, re.DOTALL), words) for pattern, words in _REASONS.items()]
_FOR_ENGINEERS = re.compile(r"`|\bset_[a-z]+|\w=|acting_as|spend_from")
_ERROR = re.compile(r"_?([A-Z][A-Za-z0-9]*)(?:: (.*))?", re.DOTALL)
_OF_CALLS = re.compile(r"(?<![0-9] )\bcall(s?)\b(?: of (.+?)(?= where | \(| under | need | are |[;,] (?:more|up)|\.$))?")  # fmt: skip


def of_payment(operation: Operation, now: datetime) -> Status:
    if operation.disputed or operation.contradicted:
        return TO_CHECK
    if operation.state is transitions.UNKNOWN:
        going = transitions.is_running(operation, now) or transitions.is_expected(operation, now)
        return IN_PROGRESS if going else NOT_KNOWN
    return REVERSED if operation.reversed else PAYMENTS[operation.state]


def of_request(approval: Approval | None, expired: bool, missing: int) -> Status:
    """The status of a request that has not become a payment."""
    if approval is not None and approval.state is ApprovalState.REJECTED:
        return REJECTED
    if approval is not None and approval.state is ApprovalState.REVOKED:
        return WITHDRAWN if str(approval.reason).startswith("withdrawn, since") else TAKEN_BACK
    return EXPIRED if expired else WAITING if missing else APPROVED


def of_refusal(code: Code | str | None, rule: str | None = None) -> str:
    """Why the ledger said no. It has no figure, so anyone may be shown it."""
    known = Code(code) if code in list(Code) else Code.DENIED
    if rule is not None:
        return _BY_RULE.get(known, "The rule “{}” does not allow it").format(rule) + "."
    return _REFUSALS[known] + "."


def of_reason(text: str | None, zone: tzinfo) -> str:
    """A stored reason. What a person or a provider wrote stays as they wrote it."""
    if not text or text == NO_REASON:
        return ""
    for pattern, words in _PATTERNS:
        if found := pattern.fullmatch(text):
            text = restyled(found.expand(words), zone).removesuffix(f": {NO_REASON}")
            break
    return sentence(capital(text))


def of_system_reason(text: str | None, zone: tzinfo) -> str:
    """The reason of a job or an event, less any advice that only an engineer could follow."""
    kept = [part for part in re.split(r"(?<=\.) ", text or "") if not _FOR_ENGINEERS.search(part)]
    return of_reason(" ".join(kept), zone)


def of_error(text: str, zone: tzinfo) -> str:
    """An exception as a job or a payment keeps it: the name of its class, and maybe its message."""
    if (found := _ERROR.fullmatch(text)) is None:
        return of_reason(text, zone)
    if found[1] in _ERRORS:
        return of_refusal(_ERRORS[found[1]])
    if (kind := found[1]).endswith(("Error", "Exception")):
        kind = re.sub(r"(?<=[A-Za-z])[A-Z](?=[a-z])", lambda letter: f" {letter[0].lower()}", kind)
    return sentence(f"{kind}: {found[2]}" if found[2] else kind)


def of_outcome(operation: Operation, zone: tzinfo) -> str:
    """Why a payment is not paid, or is in doubt."""
    own_words = (Code.APPROVAL_REJECTED, None)
    if operation.code not in own_words:
        return of_refusal(operation.code)
    return of_error(operation.reason or "", zone)


def of_rule(rule: Rule | Grant, zone: tzinfo) -> str:
    words = sentences.of_rule(rule) if isinstance(rule, Rule) else sentences.of_grant(rule)
    words = words.replace(" (only observed, not enforced)", "")
    words = _OF_CALLS.sub(lambda f: f"{spaced(f[2]) + ' ' if f[2] else ''}payment{f[1]}", words)
    return restyled(words, zone)


def worded(kind: type[EarmarkError], text: str) -> EarmarkError:
    """An error that is already in a payer's words, so a page shows it as it is."""
    return kind(text, worded=True)


def of_problem(error: EarmarkError) -> str:
    """What to tell a person whose form was refused. The ledger's own message is for engineers."""
    if error.facts.get("worded"):
        return str(error)
    if error.code is Code.DENIED:
        return "You are not allowed to do that, so nothing was changed."
    return f"Nothing was changed. {of_refusal(error.code)}"


def of_job(job: Any, zone: tzinfo) -> str:
    """Why a job, or its row in a list, stands as it does."""
    if job.state == "unknown" and job.verdict not in (None, "succeeded"):
        ending = JOBS[job.verdict].words.lower()
        return (
            f"It will end as {ending}, but first it waits for a payment whose outcome is not "
            f"known. {of_system_reason(job.reason, zone)}"
        ).strip()
    if job.errors and job.state in ("failed", "pending"):
        return of_error(job.errors[-1], zone)
    return of_system_reason(job.reason, zone)
