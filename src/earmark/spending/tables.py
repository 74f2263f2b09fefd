"""Where spending's records are kept."""

from __future__ import annotations

from typing import Any

from earmark.spending import records as r
from earmark.store.table import (
    ANY_JSON,
    ANY_WORDS,
    FLAG,
    HEX,
    JSON,
    MICROS,
    TIME,
    TUPLE,
    Codec,
    Query,
    Table,
    choice,
    texts,
)
from earmark.values.amount import Amount
from earmark.values.clock import from_epoch, to_micros
from earmark.values.data import dumps, loads
from earmark.values.errors import Code
from earmark.values.limit import Limit


def records(kind: type) -> Codec:
    """A tuple of flat records whose fields are all text."""
    return Codec(
        lambda some: dumps([list(vars(one).values()) for one in some]),
        lambda text: () if text == "[]" else tuple(kind(*fields) for fields in loads(text)),
    )


MAPPING = Codec(dumps, lambda text: {} if text == "{}" else loads(text))
KEY = Codec(ANY_JSON.write, lambda text: tuple(loads(text)))
AMOUNTS = texts(Amount.parse)

GLOBS = Codec(dumps, lambda text: _globs(loads(text)))


def _globs(stored: dict[str, list[str]]) -> dict[str, tuple[str, ...]]:
    return {name: tuple(globs) for name, globs in stored.items()}


def _write_rules(rules: tuple[r.Rule, ...]) -> str:
    return dumps([vars(rule) | {"limit": rule.limit and str(rule.limit)} for rule in rules])


def _read_rule(stored: dict[str, Any]) -> r.Rule:
    fields: dict[str, Any] = {
        name: tuple(v) if type(v) is list else v for name, v in stored.items()
    }
    fields |= {name: _globs(stored[name]) for name in ("where", "unless")}
    fields["limit"] = stored["limit"] and Limit.parse(stored["limit"])
    return r.Rule(**fields)


RULES = Codec(_write_rules, lambda text: tuple(map(_read_rule, loads(text))))


def _write_recount(recount: r.Recount) -> str:
    b = recount.budget
    budget = b.path, [str(limit) for limit in b.limits], b.timezone, b.meter, RULES.write(b.rules)
    return dumps([*budget, to_micros(recount.at), recount.cursor, recount.done])


def _read_recount(text: str) -> r.Recount:
    path, limits, timezone, meter, rules, at, cursor, done = loads(text)
    limits = tuple(map(Limit.parse, limits))
    budget = r.Budget(path, limits, timezone=timezone, meter=meter, rules=RULES.read(rules))
    return r.Recount(budget, from_epoch(at), cursor and tuple(cursor), done)


BUDGETS = Table(
    "budgets",
    r.Budget,
    "path",
    memo=True,
    limits=texts(Limit.parse),
    spenders=TUPLE,
    approvers=TUPLE,
    reconcilers=TUPLE,
    approve_above=texts(Amount.parse),
    declared=FLAG,
    rules=RULES,
    recount=Codec(_write_recount, _read_recount),
    dropped=TUPLE,
    granted_until=TIME,
)
COUNTERS = Table(
    "counters", r.Counter, "meter", "ends", "unit", "span", renamed={"meter": "budget"}
)
RATES = Table("rates", r.Rates, "unit", rates=JSON)
RESOURCES = Table(
    "resources", r.Resource, "id", version=JSON, allowed=FLAG, actors=TUPLE, barred=FLAG
)
REPLACED_VERSIONS = Table("replaced_versions", r.ReplacedVersion, "resource", "version")
QUOTES = Table(
    "quotes",
    r.Quote,
    "id",
    args=JSON,
    args_digest=HEX,
    version=JSON,
    amount=MICROS,
    rates=JSON,
    expires_at=TIME,
    digest=HEX,
    created_at=TIME,
    escalated=FLAG,
    lapsed=FLAG,
    labels=MAPPING,
    key=KEY,
    erased=JSON,
    also=AMOUNTS,
    asked=records(r.Asked),
)
APPROVALS = Table(
    "approvals", r.Approval, "id", state=choice(r.ApprovalState), votes=TUPLE, expires_at=TIME
)
REQUESTS = Table("requests", r.Requests, "identity", quote_ids=TUPLE)
OPERATIONS = Table(
    "operations",
    r.Operation,
    "id",
    state=choice(r.OperationState),
    amount=MICROS,
    held=MICROS,
    committed=MICROS,
    credited=MICROS,
    idempotency_key=HEX,
    created_at=TIME,
    dispatched_at=TIME,
    deadline=TIME,
    settled_at=TIME,
    result=ANY_JSON,
    result_gone=FLAG,
    code=choice(Code),
    reason=ANY_WORDS,
    disputed=FLAG,
    contradicted=FLAG,
    estimated=FLAG,
    raised=FLAG,
    due_at=TIME,
    rates=JSON,
    args_digest=HEX,
    claim=HEX,
    labels=MAPPING,
    key=KEY,
    reference=ANY_WORDS,
    observed=records(r.Observation),
    lowered=FLAG,
    erased=JSON,
    also=AMOUNTS,
    grants=TUPLE,
    pending=FLAG,
    reversed=FLAG,
    outside=FLAG,
    pending_until=TIME,
    by_person=FLAG,
    failed=FLAG,
    was_committed=MICROS,
    was_credited=MICROS,
    callback_at=TIME,
    looked_up_at=TIME,
    lookup_endings=TUPLE,
)
EARLY_FAILURES = Table("early_failures", r.EarlyFailure, "root", "reference", reason=ANY_WORDS)
CREDITS = Table("credits", r.Credit, "operation_id", "key", amount=MICROS, created_at=TIME)
REJECTIONS = Table(
    "rejections", r.Rejection, "subject", "quote_id", amount=MICROS, at=TIME, until=TIME
)
GRANTS = Table(
    "grants",
    r.Grant,
    "id",
    unstored=1,
    limit=MICROS,
    created_at=TIME,
    expires_at=TIME,
    actions=TUPLE,
    where=GLOBS,
    revoked_at=TIME,
)

TABLE_OF: dict[type, Table[Any]] = {
    r.Quote: QUOTES,
    r.Requests: REQUESTS,
    r.Credit: CREDITS,
    r.Rejection: REJECTIONS,
}
"""Where a verdict's `Put` and `Remove` go."""

CURRENT_COUNTERS = Query(COUNTERS, "meter", after="ends")
REJECTIONS_OF = Query(REJECTIONS, "subject", after="until")
GRANTS_OF = Query(
    GRANTS,
    "budget",
    where="revoked_at IS NULL",
    matches=lambda grant: grant.revoked_at is None,
    after="expires_at",
)
APPROVALS_OF = Query(APPROVALS, "quote_id")
