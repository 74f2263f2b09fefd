"""Looking at budgets, and stopping them: `budgets`, `freeze` and `unfreeze`."""

from __future__ import annotations

from typing import Annotated, Any

import typer

from earmark.cli.common import (
    DEFAULT_DB,
    As,
    Db,
    Json,
    cell,
    emit,
    facts,
    naming_budget,
    opened,
    public,
    run,
    say,
    table,
)
from earmark.cli.rules import show_rules
from earmark.ledger.front import Ledger
from earmark.spending.approvals import NO_REASON
from earmark.spending.estimates import estimated
from earmark.spending.records import Balance, Budget, OperationState
from earmark.spending.unused import unused_limits
from earmark.values.limit import Window
from earmark.values.names import lineage

MAX_HOLDS = 20
BudgetPath = Annotated[str, typer.Argument(metavar="PATH", help="The budget.")]
Reason = Annotated[str, typer.Option(help="Why, for the journal and for whoever is refused.")]


def budgets(
    path: Annotated[
        str | None,
        typer.Argument(metavar="PATH", help="One budget or task, with its roles and holds."),
    ] = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """Show each limit, with what is committed, held and available in its current window."""
    with opened(db, actor) as ledger, naming_budget(ledger, path):
        found = ledger.budgets(path)
        # A task is not among the declared budgets.
        if path is not None and all(budget.path != path for budget in found):
            found.insert(0, ledger.budget(path))
        rows = [(budget, ledger.balances(budget.path)) for budget in found]
        marked = {budget.path: _with_estimates(ledger, balances) for budget, balances in rows}
        rules = {budget.path: ledger.rules(budget.path) for budget in found}
        if as_json:
            emit([public(b) | {"balances": marked[b.path], "rules": rules[b.path]} for b in found])
        elif not rows:
            say("There are no budgets that you may read. An admin sets them with `earmark apply`.")
        else:
            show_balances(rows)
            every = [balance for balances in marked.values() for balance in balances]
            _show_estimates(every)
            _show_unused(every)
            if listed := [rule for some in rules.values() for rule in some]:
                say()
                show_rules(listed)
            if path is not None:
                _show_roles(found[0])
                _show_holds(ledger, path)
            elif held := [b.budget for _, balances in rows for b in balances if b.held.micros]:
                say()
                say(f"To see what holds money: earmark budgets {held[0]}")


def show_balances(rows: list[tuple[Budget, list[Balance]]]) -> None:
    lines: list[list[object]] = []
    for budget, balances in rows:
        lines += [[b.budget, b.limit, *_figures(b)] for b in balances] or [
            [budget.path, "no limit", None, None, None, None]
        ]
    headings = ["budget", "limit", ">committed", ">held", ">available", "resets"]
    width = len(headings) - (not any(line[-1] for line in lines))
    table(headings[:width], [line[:width] for line in lines])
    for budget, _ in rows:
        if budget.frozen is not None:
            say(f"{budget.path} is frozen: {budget.frozen}", "red")


def _figures(balance: Balance) -> list[object]:
    if balance.limit.window is Window.CALL:  # It keeps no total.
        return [None, None, balance.available, None]
    return [balance.committed, balance.held, balance.available, balance.resets_at]


def _with_estimates(ledger: Ledger, balances: list[Balance]) -> list[dict[str, Any]]:
    parts = run(ledger, estimated, balances[0].budget) if balances else []
    idle = any(not (b.held.micros or b.committed.micros or b.released.micros) for b in balances)
    unused = run(ledger, unused_limits, balances[0].budget) if idle else []
    # The limits may have changed between the reads.
    return [
        public(b) | {"estimated": part, "never_counted": b.limit in unused}
        for b, part in zip(balances, parts, strict=False)
    ]


def _show_unused(balances: list[dict[str, Any]]) -> None:
    for b in balances:
        if b["never_counted"]:
            words = "has never counted anything, though calls have been made. Check its unit."
            say(f"! {b['limit']} of {b['budget']} {words}", "yellow")


def _show_estimates(balances: list[dict[str, Any]]) -> None:
    if found := [b for b in balances if b["estimated"].micros]:
        say()
        say("Some of what is committed is an estimate, from calls that reported no exact cost:")
        table(
            ["budget", "limit", ">estimated"],
            [[b["budget"], b["limit"], b["estimated"]] for b in found],
        )


def _show_roles(budget: Budget) -> None:
    settings = {
        "Task of": budget.owner,
        "Spenders": budget.spenders,
        "Approvers": budget.approvers,
        "Reconcilers": budget.reconcilers,
        "Asks above": budget.approve_above,
        "Quorum": budget.approve_above and budget.quorum,
        "Time zone": budget.timezone,
    }
    say()
    facts((name, cell(value)) for name, value in settings.items() if value)


def _show_holds(ledger: Ledger, path: str) -> None:
    pages = [
        ledger.operations(path, state=state, limit=MAX_HOLDS)
        for state in (OperationState.UNKNOWN, OperationState.RESERVED)
    ]
    if holds := [operation for page in pages for operation in page]:
        say()
        table(
            ["held by", "state", ">amount", "action", "since"],
            [[o.id, o.state, o.held, o.action, o.created_at] for o in holds],
        )
        if any(page.next for page in pages):
            say(f"There are more: earmark operations {path} --state unknown (or reserved)")


def freeze(
    path: BudgetPath,
    reason: Reason = NO_REASON,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """Stop all new reservations and dispatches under a budget.

    Calls already in flight go on, and their evidence is still recorded.
    """
    with opened(db, actor) as ledger, naming_budget(ledger, path):
        budget = ledger.freeze(path, reason=reason)
    if as_json:
        emit(budget)
    else:
        say(f"{path} is frozen: {budget.frozen}")
        say(f"To lift it: earmark unfreeze {path}")


def unfreeze(
    path: BudgetPath, db: Db = DEFAULT_DB, as_json: Json = False, actor: As = None
) -> None:
    """Lift a budget's own freeze."""
    with opened(db, actor) as ledger, naming_budget(ledger, path):
        budget = ledger.unfreeze(path)
        above = [step for step in lineage(path)[:-1] if ledger.budget(step).frozen is not None]
    if as_json:
        emit(budget)
    elif above:
        say(f"{path} has no freeze of its own, but cannot spend while {above[0]} is frozen.")
    else:
        say(f"{path} may spend again.")
