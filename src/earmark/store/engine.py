"""The one path of every command: lock, load, decide, write, journal, commit, and only then answer."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from earmark.store.batching import Batcher, Ticket
from earmark.store.command import Command, NeedsFirst, Request
from earmark.store.driver import PATIENCE, Collision, Connection, Disconnected, Driver, Mode
from earmark.store.journal import HEADS, JOURNAL, LEDGER_WIDE, Entry
from earmark.store.pool import Pool
from earmark.store.refusals import Refusals
from earmark.store.schema import migrate
from earmark.store.table import Statement
from earmark.store.tx import NeedsLocks, Plan, Tx, root_lock
from earmark.values.clock import Clock
from earmark.values.errors import Corrupt, EarmarkError, Unavailable
from earmark.values.interruptions import is_interruption
from earmark.values.names import ADMIN

if TYPE_CHECKING:
    from earmark.spending.port import Ports

R = TypeVar("R")
_MAX_TRIES = 20
_PAUSE = 0.1
_BETWEEN_STEPS = 0.01
"""Seconds in which other processes can take the lock that long work keeps asking for."""
_Answer = tuple[Ticket, Any, BaseException | None]


class _MustRollBack(Exception):
    """A command stopped half-way, so its transaction must not commit."""

    def __init__(self, error: Exception, refusal: Request[None] | None = None) -> None:
        self.error = error
        self.refusal = refusal


class _Undone(Disconnected):
    """The connection broke during a commit, and its commands can safely run again."""


class Store:
    """A ledger in a database. It is safe to share among threads and event loops."""

    def __init__(
        self, driver: Driver, clock: Clock | None, ports: Ports, may_migrate: bool
    ) -> None:
        self.driver = driver
        self.pool = Pool(driver)
        self._clock = clock
        self._ports = ports
        self._refusals = Refusals()
        self._writers = Batcher(self._write)
        self._peekers = Batcher(self._peek)
        try:
            with self.connection() as connection:
                self.ledger_id, self.format = migrate(driver, connection, may_migrate)
        except BaseException:
            self.pool.close()
            raise
        self.connected_at = time.monotonic()

    def run(self, request: Request[R]) -> R:
        while True:
            try:
                return self._run(request)
            except NeedsFirst as needs:
                for step in needs.steps:
                    while not self._run(step):
                        time.sleep(_BETWEEN_STEPS)

    def _run(self, request: Request[R]) -> R:
        mark = self.pool.mark()
        try:
            if not request.command.writes:
                return self._read(request)
            ticket = self._ticket(request)
            if self._peeks(ticket):
                self._peek([ticket])
            if not ticket.done:
                self._writers.run(self._queue_name(ticket), ticket)
        except BaseException:
            # An interruption can fall between taking a connection and the `try` that gives it back.
            self.pool.take_back(mark)
            raise
        answer: R = ticket.answer()
        return answer

    async def run_async(self, request: Request[R]) -> R:
        if not request.command.writes:
            return await asyncio.to_thread(self._read, request)
        ticket = self._ticket(request)
        if self._peeks(ticket):
            await self._peekers.submit("", ticket)
        if not ticket.done:
            await self._writers.submit(self._queue_name(ticket), ticket)
        if isinstance(ticket.error, NeedsFirst):
            return await asyncio.to_thread(self.run, request)
        answer: R = ticket.answer()
        return answer

    def close(self) -> None:
        self._peekers.close()
        self._writers.close()
        self.pool.close()

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """A connection, for work on the database as a whole."""
        try:
            connection = self.pool.take()
            try:
                yield connection
            finally:
                self.pool.give(connection)
        except Disconnected as error:
            raise self._lost(error) from error

    @contextmanager
    def snapshot(self, actor: str = ADMIN) -> Iterator[Tx]:
        """One consistent view, for as long as a stream needs it."""
        try:
            connection, tx = self._begin(Mode.READ, Plan())
            try:
                tx.actor = actor
                yield tx
            finally:
                self.pool.give(connection)
        except Disconnected as error:
            raise self._lost(error) from error

    def _ticket(self, request: Request[Any]) -> Ticket:
        plan, useful = request.command.plan, self.driver.remote or request.command.try_without_lock
        made = plan(request.arguments, request.lease) if plan and useful else Plan()
        if request.lease and self.driver.remote:
            made.wanted.add(self._ports.jobs.leased_row(request.lease))
        return Ticket(request, made)

    def _peeks(self, ticket: Ticket) -> bool:
        unknown_locks = self.driver.remote and not ticket.plan.locks
        return ticket.request.command.try_without_lock or unknown_locks

    def _queue_name(self, ticket: Ticket) -> str:
        return min(ticket.plan.locks, default="") if self.driver.remote else ""

    def _begin(self, mode: Mode, plan: Plan) -> tuple[Connection, Tx]:
        started = time.monotonic()
        try:
            return self._open(mode, plan)
        except Disconnected:
            # A kept connection may have died with a server that has since come back.
            if time.monotonic() - started > PATIENCE:
                raise
            return self._open(mode, plan)

    def _open(self, mode: Mode, plan: Plan) -> tuple[Connection, Tx]:
        connection = self.pool.take()
        try:
            tx = Tx(connection, mode, self.driver.remote, self.ledger_id)
            tx.ports, tx.refusals = self._ports, self._refusals
            tx.begin(plan, self._clock)
        except BaseException:
            self.pool.give(connection)
            raise
        return connection, tx

    def _read(self, request: Request[R]) -> R:
        with self.snapshot() as tx:
            return _perform(tx, request)

    def _peek(self, batch: list[Ticket]) -> None:
        """Answer the replays, and learn which locks and rows the others need."""
        try:
            wanted = [row for ticket in batch for row in ticket.plan.wanted]
            connection, tx = self._begin(Mode.PEEK, Plan(wanted=wanted))
            try:
                for ticket in batch:
                    # SQLite has one lock and no round trips, so only a replay is worth a look.
                    replay: Any = None if self.driver.remote else ticket.plan.replay
                    try:
                        if replay is None or tx.get(replay.table, *replay.key) is not None:
                            ticket.finish(_perform(tx, ticket.request))
                    except NeedsLocks as needs:
                        ticket.plan.add(needs.plan)
                    except Unavailable as error:
                        ticket.finish(error=error)
                    except Disconnected:
                        raise
                    except Exception as error:
                        if not isinstance(error, EarmarkError) and is_interruption(error):
                            raise
                        # It is decided again under a lock, where a refusal can be recorded.
                        ticket.plan.locks.add(root_lock(tx.topic[0] if tx.topic else ""))
            finally:
                self.pool.give(connection)
        except Disconnected as error:
            raise self._lost(error) from error

    def _write(self, batch: list[Ticket]) -> None:
        failure: BaseException = Unavailable("The ledger is too contended. Try again.")
        give_up = time.monotonic() + PATIENCE
        for _ in range(_MAX_TRIES):
            try:
                self._attempt(batch)
            except Disconnected as error:
                failure = self._lost(error)
                if not isinstance(error, _Undone) or time.monotonic() > give_up:
                    break
            except (Collision, NeedsLocks):
                pass
            except (_MustRollBack, Corrupt) as error:
                failure = error.error if isinstance(error, _MustRollBack) else error
                if len(batch) == 1:
                    if isinstance(error, _MustRollBack) and error.refusal:
                        self._write([recorded := Ticket(error.refusal, batch[0].plan)])
                        failure = recorded.error or failure
                    break
                for ticket in batch:
                    self._write([ticket])
            except Unavailable as error:
                failure = error
                break
            if not (batch := [ticket for ticket in batch if not ticket.done]):
                return
        for ticket in batch:
            ticket.finish(error=failure)

    def _attempt(self, batch: list[Ticket]) -> None:
        plan = _joined(batch)
        connection, tx = self._begin(Mode.WRITE, plan)
        doubt = None
        try:
            answers = self._decide(tx, batch)
            statements = tx.statements()
            if not statements and self.driver.remote and any(map(_permits, answers)):
                statements = [_touch(root) for root in plan.roots]
            try:
                connection.commit(statements)
            except Disconnected as error:
                doubt = error
            except (Collision, EarmarkError):
                raise
            except Exception as error:
                raise _MustRollBack(error) from error
        finally:
            self.pool.give(connection)
        if doubt is not None:
            # A commit with no entry is safe to run again.
            if tx.last_entry is None or not self._landed(plan, tx.last_entry):
                raise _Undone(*doubt.args) from doubt
            answers = [answer for answer in answers if not _permits(answer)]
        for ticket, result, refusal in answers:
            ticket.finish(result, refusal)

    def _decide(self, tx: Tx, batch: list[Ticket]) -> list[_Answer]:
        answers: list[_Answer] = []
        for ticket in batch:
            try:
                try:
                    answers.append((ticket, _perform(tx, ticket.request), None))
                except EarmarkError as refusal:
                    if isinstance(refusal, Unavailable | Corrupt):
                        raise
                    if tx.unkept:
                        alone = _only_refusing(tx, ticket.request, refusal)
                        raise _MustRollBack(refusal, alone) from refusal
                    self._refusals.record(tx, ticket.request.command.name, refusal)
                    answers.append((ticket, None, refusal))
            except NeedsLocks as needs:
                ticket.plan.add(needs.plan)
                if tx.wrote:
                    raise
            except (Collision, Disconnected, Unavailable, _MustRollBack):
                raise
            except Exception as error:
                raise _MustRollBack(error) from error
        return answers

    def _landed(self, plan: Plan, entry: Entry) -> bool:
        """Whether a commit whose reply was lost took effect. A restart or a failover is waited for."""
        give_up = time.monotonic() + PATIENCE
        while True:
            try:
                return self._look_for(plan, entry)
            except (Disconnected, Collision, EarmarkError) as error:
                if time.monotonic() > give_up:
                    raise Unavailable(
                        f"{self.driver.location} did not confirm a commit, so the request may or "
                        f"may not be recorded. Repeat it with the same id or key. The cause: {error}"
                    ) from error
            time.sleep(_PAUSE)

    def _look_for(self, plan: Plan, entry: Entry) -> bool:
        """Taking the same locks waits that commit out, and only a primary can then write."""
        connection, tx = self._begin(Mode.WRITE, Plan(plan.locks))
        try:
            found = tx.get(JOURNAL, entry.chain, entry.seq)
            connection.commit([_touch(entry.chain)])
        finally:
            self.pool.give(connection)
        return found is not None and found.hash == entry.hash

    def _lost(self, error: Disconnected) -> Unavailable:
        return Unavailable(f"The connection to {self.driver.location} failed ({error}). Try again.")


def _perform(tx: Tx, request: Request[R]) -> R:
    tx.start(request.actor or ADMIN, request.lease, request.id, request.command.planned)
    return request.command.function(tx, **request.arguments)


def _only_refusing(failed: Tx, request: Request[Any], refusal: EarmarkError) -> Request[None]:
    """The request without its writes, so that its refusal can be journalled."""
    topic = failed.topic

    def refuse(tx: Tx) -> None:
        if topic is not None:
            # Its root may have been among the writes that were rolled back.
            tx.topic = topic if tx.sequence(topic[0]) else (LEDGER_WIDE, *topic[1:])
        raise refusal

    refuse.__name__ = request.command.name
    return Request(Command(refuse), {}, failed.actor, id=request.id)


def _touch(root: str) -> Statement:
    """A write that changes nothing, so that its commit waits for the standby.

    An earlier commit that is visible here may not have got there. Each root has a row of its own.
    """
    return f"UPDATE {HEADS.name} SET seq = seq WHERE chain = ?", (root,)


def _permits(answer: _Answer) -> bool:
    return answer[0].request.command.rechecks


def _joined(batch: list[Ticket]) -> Plan:
    if len(batch) == 1:
        return batch[0].plan
    plan = Plan()
    for ticket in batch:
        plan.add(ticket.plan)
    return plan
