"""An action's first transaction: replay, or quote, approve, reserve and claim at once."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from earmark.spending import checks, decide, holds, operations, replays
from earmark.spending.access import budget_rows, budgets_on
from earmark.spending.apply import apply
from earmark.spending.earlier import PARAMETERS, Key, NoKey, as_quoted, as_spelled, standing
from earmark.spending.known import Attempt, Known, Proposal
from earmark.spending.loading import Policy, load_request, lock_spending, unreadable
from earmark.spending.quotes import Amounts, Args, add_task_labels, measures
from earmark.spending.records import DispatchClaim, Operation
from earmark.spending.refusals import Refusable
from earmark.spending.tables import (
    APPROVALS_OF,
    OPERATIONS,
    QUOTES,
    RATES,
    REQUESTS,
)
from earmark.spending.transitions import KEPT, PASSED, RELEASED
from earmark.spending.verdict import Outcome, Verdict
from earmark.store.command import command
from earmark.store.tx import Plan, Tx, Wanted, root_lock
from earmark.values import keys
from earmark.values.amount import Amount, AmountLike
from earmark.values.clock import Duration, duration
from earmark.values.data import MAX_ARGUMENTS, plain
from earmark.values.digest import digest, fingerprint
from earmark.values.errors import InvalidInput
from earmark.values.labels import Labels
from earmark.values.names import Id, Path, Token, new_id, root_of
from earmark.values.records import replace


def _key_fields(given: list[Any]) -> list[Any]:
    fields: list[Any] = plain(given, MAX_ARGUMENTS, "The key")
    if None in fields or all(type(field) is str and not field.strip() for field in fields):
        raise InvalidInput(
            "The key is blank or has a null field, so other calls would be the same payment. "
            "Give each field a value."
        )
    return fields


KeyFields = Annotated[list[Any], AfterValidator(_key_fields)]
Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]


def _plan(a: dict[str, Any], lease: str | None) -> Plan:
    """The rows that tell whether it is a replay, and if not, what else to load."""
    task, key = a["task"], replays.key_of(a.get("key"), a.get("key_fields"))
    identity = keys.identity(task, a["action"], "" if key else digest("args", a["args"]), key)
    first = Wanted(
        OPERATIONS, (replays.first_id(identity, a["token"], a.get("repeatable", False)),)
    )
    wanted = [first, Wanted(REQUESTS, (identity,)), *budget_rows(task)]
    if key is None:
        wanted.append(Wanted(PARAMETERS, (root_of(task), a["action"])))
    return Plan([root_lock(task)], wanted, first)


@command(try_without_lock=True, rechecks=True, plan=_plan, planned=True, label="{action}")
def begin_call(
    tx: Tx,
    task: Path,
    action: Id,
    args: Args,
    cost: AmountLike,
    token: Token,
    *,
    key: Id | None = None,
    resource: Id | None = None,
    repeatable: bool = False,
    deadline_after: Duration = operations.DEADLINE_AFTER,
    tool_call_id: Id | None = None,
    ask_only: bool = False,
    may_wait: bool = True,
    key_fields: KeyFields | None = None,
    labels: Labels | None = None,
    task_labels: Labels | None = None,
    also: Amounts = (),
    least: Amounts = (),
    calls_back: bool = False,
    at_default: list[str] | None = None,
    origin: Id | None = None,
    namesakes: list[Id] | None = None,
    process: Id | None = None,
    connected_for: Seconds | None = None,
) -> DispatchClaim | None:
    """Hold the money for a call. Pay only if given a `call`; otherwise it is paid, or `running`.

    It spends `cost` from `task`, as `action` with `args`. `key_fields` are the values that say which
    payment it is, such as an order's number: with the root budget and `action`, they are its identity.
    Without them the task and `args` are, unless it is `repeatable`. `token` is random text of 16
    characters or more, made for this one try. With it, a lost answer can be asked for again, and the
    call ended. `labels` say what it is about, `resource` names what it acts on, and `deadline_after`
    is how many seconds it may take.

    For Earmark's own client: `key` is the digest of `key_fields`, which release 1 sends in their place.
    `ask_only` stops short of the hold, so it puts a call to people and permits nothing.
    `also` measures the same call in other units. With `least`, the hold is lowered to what is left,
    down to those amounts; if they fit only once other calls settle, and it `may_wait`, there is no answer.
    `calls_back` says that the action has a `settled` function, which each outcome makes due.
    `Attempt` explains the rest.
    """
    if repeatable and key_fields is not None:
        raise InvalidInput(
            "A key says that calls are one payment, and repeatable that they are not. Keep one."
        )
    budgets = budgets_on(tx, task)
    tx.about(task, "budget", task, action=action, amount=cost, tool_call_id=tool_call_id)
    if key is not None:
        key_fields = replays.fields_of(key, args)
    key, texts = replays.key_of(key, key_fields), replays.key_texts(key_fields)
    proposal = Proposal(action, args, digest("args", args), Amount.parse(cost), resource, key=texts)
    proposal.labels, proposal.also = labels or {}, measures(also, proposal.amount) or None
    identity = keys.identity(task, action, proposal.args_digest, key)
    attempt = Attempt(
        proposal,
        identity,
        replays.first_id(identity, token, repeatable),
        fingerprint(token),
        duration(deadline_after),
        key is not None,
        repeatable,
        tool_call_id,
        ask_only,
        may_wait,
        measures(least),
        calls_back,
        [name for name in dict.fromkeys(at_default) if name in args] if at_default else (),
        origin,
        namesakes or (),
        process,
        connected_for,
    )
    refusable = Refusable(budgets, identity, proposal)
    if denied := add_task_labels(tx, budgets, proposal, task_labels):
        apply(tx, denied, refusable)
    earlier, forms = standing(tx, attempt.first_id), None
    if earlier is None or earlier.state is RELEASED:
        forms = Key(task, action, key_fields, identity) if key else NoKey(tx, task, attempt)
        # With no lock yet, `_load` asks for these rows along with it, and the command starts again.
        if tx.holds(root_lock(task)):
            tx.load(forms.rows())
            attempt, earlier = forms.find(tx, attempt, earlier)
    if earlier is not None and earlier.claim == attempt.claim:
        # The caller is asking again for an answer that it lost.
        checks.check_spender(budgets, tx.actor)
        return operations.claim_dispatch(tx, earlier.id, token, deadline_after=deadline_after)
    if earlier is not None and earlier.state is not RELEASED:
        verdict = _repeat(tx, attempt, budgets, earlier, key_fields)
    else:
        assert forms is not None
        verdict = holds.decide_with_room(
            tx, lambda: decide.call(attempt, _load(tx, attempt, budgets, earlier, forms))
        )
        _note(tx, verdict, earlier, forms)
    answer: DispatchClaim | None = apply(tx, verdict, refusable)
    return answer


def _repeat(
    tx: Tx, attempt: Attempt, budgets: checks.Budgets, earlier: Operation, fields: list[Any] | None
) -> Verdict:
    if attempt.at_default and earlier.args_digest != attempt.proposal.args_digest:
        attempt = as_quoted(tx, attempt, [earlier.quote_id])
    if fields and earlier.args_digest != attempt.proposal.args_digest:
        attempt = as_spelled(tx, attempt, earlier.quote_id, fields)
    hidden = unreadable(tx, budgets, [earlier.budget])
    return decide.call(
        attempt, Known(tx.now, tx.actor, budgets, earlier=earlier, unreadable=hidden)
    )


def _note(tx: Tx, verdict: Verdict, released: Operation | None, forms: Key | NoKey) -> None:
    """Leave what later calls need to find this one by, if it runs or asks people."""
    if verdict.outcome is Outcome.ASK:
        forms.note(tx, asks=True)
    elif verdict.outcome is Outcome.PROCEED and verdict.answer is not None:
        forms.note(tx)
        if released is not None and released.unseen_key == KEPT:
            tx.put(OPERATIONS, replace(released, unseen_key=PASSED, due_at=None))


def _load(
    tx: Tx, attempt: Attempt, budgets: checks.Budgets, earlier: Operation | None, forms: Key | NoKey
) -> Known:
    proposal, task = attempt.proposal, budgets[-1]
    asked = tx.get(REQUESTS, attempt.identity)
    quote_ids = asked.quote_ids if asked else ()
    policy = Policy(tx, budgets, proposal)

    def rows() -> Iterator[Wanted]:
        yield Wanted(RATES, (proposal.amount.unit,))
        yield from policy.rows()
        yield from (Wanted(table, (id,)) for id in quote_ids for table in (QUOTES, APPROVALS_OF))
        yield from forms.rows()

    known = lock_spending(tx, budgets, proposal.resource, task.job_id, rows())
    known.earlier = earlier
    policy.load(tx, known)
    if rates := tx.get(RATES, proposal.amount.unit):
        known.rates = rates.rates
    known.unknown = forms.doubts(tx)
    if quote_ids:
        known.requests = [load_request(tx, id) for id in quote_ids]
        known.unreadable = unreadable(tx, budgets, [r.quote.budget for r in known.requests])
    known.new_quote_id, known.new_approval_id = new_id("q"), new_id("ap")
    return known
