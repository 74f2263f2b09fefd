"""Finding what a call has done before: under its own identity, or written in another way.

A key may have been spelled otherwise, as 1001 and "1001" are. And an action may have gained
parameters, so that its earlier calls have other digests.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, islice
from typing import Any

from earmark.spending.known import Attempt
from earmark.spending.records import Operation, Quote, Requests
from earmark.spending.replays import first_id
from earmark.spending.tables import OPERATIONS, QUOTES, REQUESTS
from earmark.spending.transitions import RELEASED, SUCCEEDED, UNKNOWN
from earmark.store.paging import unindexed
from earmark.store.table import TUPLE, Query, Table
from earmark.store.tx import Tx, Wanted
from earmark.values import keys
from earmark.values.digest import digest
from earmark.values.errors import InvalidInput
from earmark.values.names import root_of
from earmark.values.records import replace

MAX_SPELLINGS = 100
MAX_FORMS = 64
"""How many ways of leaving out new parameters are tried. That is every way, for six of them."""
_DOUBTS = 8


@dataclass(frozen=True)
class Spellings:
    """The identities under which a key has asked people, or has run in an unusual spelling."""

    plain: str
    identities: tuple[str, ...]


@dataclass(frozen=True)
class Parameters:
    """The parameters that every call of an action with no key has had. Any other is newer."""

    root: str
    action: str
    names: tuple[str, ...]


SPELLINGS = Table("spellings", Spellings, "plain", identities=TUPLE)
PARAMETERS = Table("parameters", Parameters, "root", "action", names=TUPLE)

# Each condition and order is written as its index has it, or the index would not be used.
_LAST_TRY = Query(OPERATIONS, "retry_of", tail="ORDER BY ordinal DESC LIMIT 1")
_LIVE_TRIES = Query(
    OPERATIONS, "retry_of", where="state <> 'released'", matches=lambda o: o.state is not RELEASED
)
_STALLED_FIRST = (
    "ORDER BY CASE WHEN raised = 1 OR disputed = 1 THEN 0 "
    f"ELSE coalesce(deadline, 9223372036854775807) END LIMIT {_DOUBTS}"
)
_OPEN = Query(
    OPERATIONS,
    "budget",
    "action",
    where="settled_at IS NULL",
    matches=lambda o: o.settled_at is None,
    tail=_STALLED_FIRST,
)


class _ByDigest(Query[Operation]):
    """A digest is text in a record, and bytes in its column."""

    def key_of(self, record: Operation) -> tuple[Any, ...]:
        return record.budget, record.action, bytes.fromhex(record.args_digest)


_OPEN_ALIKE = _ByDigest(
    OPERATIONS,
    "budget",
    "action",
    "args_digest",
    where=f"{unindexed('state')} = 'unknown' AND \"key\" IS NULL",
    matches=lambda o: o.state is UNKNOWN and o.key is None,
    tail=_STALLED_FIRST,
    unindexed=["budget"],
)


def standing(tx: Tx, id: str) -> Operation | None:
    """Of the tries that began with `id`, a success, else an unknown one, else the last."""
    first = tx.get(OPERATIONS, id)
    if first is None or first.state is not RELEASED:
        return first
    tx.load([Wanted(_LIVE_TRIES, (id,)), Wanted(_LAST_TRY, (id,))])
    tries = tx.select(_LIVE_TRIES, id) or tx.select(_LAST_TRY, id)
    return max(tries, key=lambda o: (o.state is SUCCEEDED, o.ordinal), default=first)


def _stands(operation: Operation | None) -> bool:
    return operation is not None and operation.state is not RELEASED


def _without(args: dict[str, Any], names: Sequence[str]) -> dict[str, Any]:
    return {name: value for name, value in args.items() if name not in names}


def _older_arguments(args: dict[str, Any], newer: Sequence[str]) -> Iterator[dict[str, Any]]:
    """A call's arguments without some of the `newer` ones, which are most often the last."""
    sizes = range(1, len(newer) + 1)
    last = (tuple(newer[-size:]) for size in sizes[: MAX_FORMS // 2])
    others = (
        some for size in sizes for some in combinations(newer, size) if some != (*newer[-size:],)
    )
    return (_without(args, names) for names in islice(chain(last, others), MAX_FORMS))


def _with_arguments(attempt: Attempt, args: dict[str, Any]) -> Attempt:
    proposal = replace(attempt.proposal, args=args, args_digest=digest("args", args))
    return replace(attempt, proposal=proposal)


def as_quoted(tx: Tx, attempt: Attempt, quote_ids: Sequence[str]) -> Attempt:
    """The call as one of these quotes has it, if all that the quote lacks is at its default."""
    args, found = attempt.proposal.args, attempt
    with tx.unplanned():
        for quote in filter(None, (tx.get(QUOTES, id) for id in quote_ids)):
            if quote.args_digest == attempt.proposal.args_digest:
                return attempt
            if quote.args is None:
                forms = list(_older_arguments(args, attempt.at_default))
            else:
                forms = [_without(args, [n for n in attempt.at_default if n not in quote.args])]
            for older in (_with_arguments(attempt, form) for form in forms):
                if older.proposal.args_digest == quote.args_digest:
                    found = older
    return found


def as_spelled(tx: Tx, attempt: Attempt, quote_id: str, fields: list[Any]) -> Attempt:
    """The call as this quote has it, if they differ only in defaults and in the key's spelling."""
    with tx.unplanned():
        quote = tx.get(QUOTES, quote_id)
    if quote is None or quote.args is None:
        return attempt
    args = _without(attempt.proposal.args, [n for n in attempt.at_default if n not in quote.args])
    same = keys.differ_only_in_key(args, quote.args, fields)
    return _with_arguments(attempt, quote.args) if same else attempt


def successors(tx: Tx, quote: Quote) -> list[Quote]:
    """The other quotes that this quote's call now has before people."""
    task, action = quote.budget, quote.action
    if fields := list(quote.key or ()):
        asked = Key(task, action, fields, keys.keyed(task, action, fields)).asked(tx)
    else:
        asked = tx.get(REQUESTS, keys.identity(task, action, quote.args_digest, None))
    ids = asked.quote_ids if asked else ()
    return list(filter(None, (tx.get(QUOTES, id) for id in ids if id != quote.id)))


class Key:
    """The other spellings of a call's key."""

    def __init__(self, task: str, action: str, fields: list[Any] | None, own: str) -> None:
        self._own = own
        self._spelled = keys.spelled(task, action, fields, own) if fields else None
        self._others = [one for one in self._spelled.usual if one != own] if self._spelled else []

    def rows(self) -> Iterator[Wanted]:
        if self._spelled is not None:
            yield Wanted(SPELLINGS, (self._spelled.plain,))
            yield from (Wanted(OPERATIONS, (first_id(other),)) for other in self._others)

    def _listed(self, tx: Tx) -> tuple[str, ...]:
        row = self._spelled and tx.get(SPELLINGS, self._spelled.plain)
        return row.identities if row else ()

    def asked(self, tx: Tx) -> Requests | None:
        """Spellings share their requests, so that none is a way round a person's answer."""
        asked = tx.get(REQUESTS, self._own)
        if asked is None and (listed := self._listed(tx)):
            with tx.unplanned():
                return next(filter(None, (tx.get(REQUESTS, one) for one in listed)), None)
        return asked

    def used(self, tx: Tx) -> Operation | None:
        """An operation under another spelling that is not released."""
        with tx.unplanned():
            for other in (*self._others, *self._listed(tx)):
                if other != self._own and _stands(found := standing(tx, first_id(other))):
                    return found
        return None

    def find(
        self, tx: Tx, attempt: Attempt, earlier: Operation | None
    ) -> tuple[Attempt, Operation | None]:
        """The call as it was first made, and its operation. `earlier` is that of its own identity."""
        if (other := self.used(tx)) is not None:
            return attempt, other
        if (asked := self.asked(tx)) is None:
            return attempt, earlier
        attempt = replace(attempt, identity=asked.identity)
        return as_quoted(tx, attempt, asked.quote_ids) if attempt.at_default else attempt, earlier

    def note(self, tx: Tx, asks: bool = False) -> None:
        """Record that the key has an operation, or `asks` people, if it could not be found again."""
        if self._spelled is None or (not asks and self._own in self._spelled.usual):
            return
        if self._own in (listed := self._listed(tx)):
            return
        if len(listed) >= MAX_SPELLINGS:
            raise InvalidInput(
                f"That key has been spelled in {MAX_SPELLINGS} ways. Write it as it was before."
            )
        tx.put(SPELLINGS, Spellings(self._spelled.plain, (*listed, self._own)))

    def doubts(self, tx: Tx) -> list[Operation]:
        return []


class NoKey:
    """The forms that a call with no key would have had before its action gained parameters."""

    def __init__(self, tx: Tx, task: str, attempt: Attempt) -> None:
        self._task, self._attempt, proposal = task, attempt, attempt.proposal
        self._always = tx.get(PARAMETERS, root_of(task), proposal.action)
        newer = [n for n in attempt.at_default if self._always and n not in self._always.names]
        self._older = [self._form(args) for args in _older_arguments(proposal.args, newer)]

    def _form(self, args: dict[str, Any]) -> Attempt:
        older = _with_arguments(self._attempt, args)
        identity = keys.identity(
            self._task, older.proposal.action, older.proposal.args_digest, None
        )
        # A repeatable call's id is its own, in every form.
        id = older.first_id if older.repeatable else first_id(identity)
        return replace(older, identity=identity, first_id=id)

    def _open(self) -> list[tuple[Query[Operation], tuple[Any, ...]]]:
        action = self._attempt.proposal.action
        if not self._attempt.repeatable:
            return [(_OPEN, (self._task, action))]
        digests = (form.proposal.args_digest for form in (self._attempt, *self._older))
        return [(_OPEN_ALIKE, (self._task, action, bytes.fromhex(one))) for one in digests]

    def rows(self) -> Iterator[Wanted]:
        yield from (Wanted(query, key) for query, key in self._open())
        for form in self._older:
            yield Wanted(OPERATIONS, (form.first_id,))
            yield Wanted(REQUESTS, (form.identity,))

    def find(
        self, tx: Tx, attempt: Attempt, earlier: Operation | None
    ) -> tuple[Attempt, Operation | None]:
        """The call as it was first made, and its operation. `earlier` is that of its own identity."""
        if not self._older:
            return attempt, earlier
        with tx.unplanned():
            forms = [(attempt, earlier), *((f, standing(tx, f.first_id)) for f in self._older)]
        for form, operation in forms:
            if _stands(operation):
                return form, operation
        for form, operation in forms:
            if tx.get(REQUESTS, form.identity):
                return form, operation
        return next((pair for pair in forms if pair[1] is not None), forms[0])

    def note(self, tx: Tx, asks: bool = False) -> None:
        proposal, always = self._attempt.proposal, self._always
        names = tuple(n for n in (always.names if always else proposal.args) if n in proposal.args)
        if always is None or names != always.names:
            tx.put(PARAMETERS, Parameters(root_of(self._task), proposal.action, names))

    def doubts(self, tx: Tx) -> list[Operation]:
        """A few of the unknown operations that this call may be a retry of, the stalled ones first."""
        found = []
        for query, key in self._open():
            fetched = tx.fetched(query, *key)
            if len(fetched) >= _DOUBTS and all(o is None or o.settled_at for o in fetched):
                # Other commands of this transaction settled all of those, and there may be more.
                sql, values = query.select_one(key, 0)
                with tx.unplanned():
                    found += [OPERATIONS.decode(row) for row in tx.rows(sql, *values)]
            found += tx.select(query, *key)
        return [operation for operation in found if operation.state is UNKNOWN]
