"""Rules and standing approvals: `rules`, `grant` and `grants`. A policy file is what sets rules."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import Annotated

import typer

from earmark.cli.common import (
    DEFAULT_DB,
    As,
    Db,
    Json,
    cell,
    emit,
    naming_budget,
    opened,
    public,
    say,
    table,
)
from earmark.cli.options import Label, labels_in, seconds_in
from earmark.ledger.front import Ledger
from earmark.spending.records import Balance, Rule
from earmark.spending.sentences import of_grant, of_rule
from earmark.values.errors import Denied, InvalidInput
from earmark.values.limit import Window

Under = Annotated[
    str | None, typer.Argument(metavar="PATH", help="Only this budget, and those under it.")
]


def rules(
    path: Under = None,
    label: Label = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """Say each rule in words, with what its limit has left.

    For a rule that counts each customer by itself, say which: --label customer=c1.
    """
    labels = labels_in(label)
    with opened(db, actor) as ledger, naming_budget(ledger, path):
        found = [rule for budget in ledger.budgets(path) for rule in ledger.rules(budget.path)]
        balances = [_balance(ledger, rule, labels) for rule in found]
    if as_json:
        pairs = zip(found, balances, strict=True)
        emit([public(r) | {"sentence": of_rule(r), "balance": balance} for r, balance in pairs])
    elif found:
        show_rules(found, balances)
    else:
        say(
            "There are no rules that you may read. A policy file's [budgets.X.rules.NAME] sets one."
        )


def _balance(ledger: Ledger, rule: Rule, labels: dict[str, str]) -> Balance | None:
    if rule.limit is None or rule.limit.window is Window.CALL or not labels.keys() >= {*rule.per}:
        return None
    return next(iter(ledger.balances(rule.budget, rule=rule.name, labels=labels)), None)


def show_rules(found: Sequence[Rule], balances: Sequence[Balance | None] = ()) -> None:
    for rule, b in zip_longest(found, balances):
        say(f"Rule {rule.name} of {rule.budget}: {of_rule(rule)}")
        if b is not None:
            frees = f"; more at {cell(b.resets_at)}" if b.resets_at and b.committed.micros else ""
            say(f"    {b.committed} committed, {b.held} held, {b.available} available{frees}")


def grant(
    path: Annotated[str, typer.Argument(metavar="PATH", help="The budget.")],
    limit: Annotated[str, typer.Argument(metavar="AMOUNT", help="The most, in all: '500 USD'.")],
    expires_in: Annotated[
        str, typer.Option(metavar="DURATION", help="How long it lasts, as in 1h. At most 31d.")
    ],
    action: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Only this action. Repeat it for more.")
    ] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=GLOB", help="Only calls with this label. Repeat it for more."),
    ] = None,
    note: Annotated[str | None, typer.Option(help="What it is for.")] = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """Approve calls in advance, up to an amount and for a time. `earmark revoke ID` ends it."""
    globs: dict[str, list[str]] = {}
    for name, equals, glob in (option.partition("=") for option in where or ()):
        if not equals:
            raise InvalidInput("Write --where as NAME=GLOB, as in --where incident=INC-42.")
        globs.setdefault(name.strip(), []).append(glob)
    life = seconds_in(expires_in)
    with opened(db, actor) as ledger, naming_budget(ledger, path):
        made = ledger.grant(path, limit, expires_in=life, actions=action, where=globs, note=note)
    if as_json:
        emit(made)
    else:
        say(of_grant(made), "green")
        say(f"It ends at {cell(made.expires_at)}, or with: earmark revoke {made.id}")


def grants(
    path: Under = None, db: Db = DEFAULT_DB, as_json: Json = False, actor: As = None
) -> None:
    """List the standing approvals that are in force, with what each has left."""
    with opened(db, actor) as ledger, naming_budget(ledger, path):
        paths = [path] if path else []
        # A person who is only named by a rule may read no budget, and still sees their own grants.
        with suppress(Denied):
            paths += [budget.path for budget in ledger.budgets(path)]
        found = [one for budget in dict.fromkeys(paths) for one in ledger.grants(budget)]
    if as_json:
        emit(found)
    elif found:
        rows = [[g.id, g.left, g.expires_at, of_grant(g), g.note] for g in found]
        table(["id", ">left", "expires", "says", "note"], rows)
    else:
        say("No grant is in force." if paths else "Name the budget: earmark grants PATH")
