"""Processes that take turns, a network that loses things, and a database that drops connections.

A process is a coroutine over an `AsyncLedger`, so it runs Earmark's own flows and actions. It gives
way before each request to the ledger or to a shop, and may be stalled or killed there.
"""

import random
import types
from collections import Counter
from collections.abc import Sequence
from contextvars import Context, ContextVar
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import earmark
from earmark.ledger.connect import open_store
from earmark.store.command import NeedsFirst
from earmark.store.driver import Disconnected
from earmark.testing import ManualClock
from simulation.auditor import Auditor
from simulation.books import micros
from simulation.release_1 import Release1
from simulation.shops import CancellingShop, Shop, StrictShop

START = datetime(2026, 3, 8, 3, 50, tzinfo=UTC)
"""Ten minutes before an hour ends, on a Sunday when New York's clocks go forward."""
FAULTS = {
    "lost request": 0.02,
    "lost reply": 0.04,
    "repeated request": 0.03,
    "database down": 0.01,
    "lost commit": 0.02,
    "lost acknowledgement": 0.03,
    "lost call": 0.1,
    "late effect": 0.15,
    "lost receipt": 0.2,
    "decline": 0.1,
    "other price": 0.12,
    "other content": 0.02,
    "failed lookup": 0.1,
    "crash": 0.02,
    "stall": 0.04,
    "clock goes back": 0.25,
    "overtaken": 0.15,
    "pending": 0.12,
    "not seen": 0.08,
    "failed callback": 0.2,
}
"""How often each happens in a history that has it. A history leaves some out, and doubles others."""

CUTS = "database down", "lost commit", "lost acknowledgement"

current = ContextVar("world")


def code_of(refusal):
    """A request that needs long work first changes nothing, as one that finds the ledger away."""
    return "unavailable" if isinstance(refusal, NeedsFirst) else refusal and str(refusal.code)


class Killed(BaseException):
    """Unwinds a dead process, none of whose requests get out."""


@dataclass(eq=False)
class Process:
    name: str
    steps: types.CoroutineType
    context: Context
    wakes: int = 0
    dead: bool = False
    rivals: Sequence = ()
    """Those who always get to the lock first, if they are about to ask for it."""


class World:
    connected_at = 0

    def __init__(self, seed, url, sql, format=2):
        self.random, self.clock, self.true_time = random.Random(seed), ManualClock(START), START
        self.mix = {name: rate * self.pick([0, 1, 1, 2]) for name, rate in FAULTS.items()}
        self.calm, self.turn, self.processes, self.running = True, 0, [], None
        self.log, self.faults, self.cut = [], Counter(), None
        self.writes, self.refs = [], {}
        self.broken = None
        """A failed audit. It is kept here since Earmark's flows catch what a receiver raises."""
        self.url, self.sql, self.format, self.requests = url, sql, format, 0
        self.deploy, self.written, self.performing = format - 1, set(), 0
        self.ledger = earmark.AsyncLedger(self)
        plain = Shop(self)
        self.shops = {"pay": CancellingShop(self), "order": StrictShop(self)}
        self.shops |= {"tip": plain, "poll": plain}
        if format == 1:
            self.store, self.direct = Release1(url, seed, self.clock), None
        else:
            self.open()
        self.auditor = Auditor(sql, self.shops, self.direct)

    def open(self):
        self.store = open_store(self.url, self.clock)
        self.direct = earmark.Ledger(self.store)
        with self.store.connection() as connection:
            # There is one caller, so the pool hands out this connection every time.
            self.make_unreliable(connection)
        self.let_others_overtake(self.store._writers)

    def migrate(self):
        """Every process carries on from where it is, with today's code behind it."""
        self.store.close()
        self.open()
        self.format, self.deploy = 2, 1
        self.note("migration")
        self.auditor.check_migration(self.direct, micros(self.clock.now()))

    def each_shop(self):
        return list(dict.fromkeys(self.shops.values()))

    @property
    def books(self):
        return self.auditor.books

    def pick(self, things):
        return self.random.choice(things) if (things := list(things)) else None

    def chance(self, rate):
        return self.random.random() < rate

    def fault(self, name):
        if self.calm or not self.chance(self.mix[name]):
            return False
        self.faults[name] += 1
        self.note("fault", name)
        return True

    def note(self, *what):
        self.log.append((self.clock.now(), self.running and self.running.name, *what))

    def advance(self, seconds):
        self.clock.advance(timedelta(seconds=seconds))
        self.true_time = max(self.true_time, self.clock.now())
        self.note("clock", seconds)

    def start(self, steps, name, asleep=False):
        process = Process(f"{name}-{self.turn}", steps, Context())
        process.context.run(current.set, self)
        self.processes.append(process)
        if asleep:
            self.stall(process)
        return process

    def stall(self, process):
        process.wakes = self.turn + self.pick([5, 15, 40, 80])

    def resume(self, process):
        """Let a process run to its next request. A refusal that it does not handle ends it."""
        self.running = process
        try:
            process.context.run(process.steps.send, None)
        except (StopIteration, Killed, earmark.EarmarkError):
            self.processes.remove(process)
        self.running = None
        if self.broken:
            raise self.broken

    def audit(self, check, *args, **kwargs):
        try:
            check(*args, **kwargs)
        except Exception as error:
            self.broken = self.broken or error
            raise Killed from error

    def finish(self, process):
        while process in self.processes:
            self.resume(process)

    def kill(self, process):
        process.dead = True
        self.finish(process)

    @types.coroutine
    def pause(self):
        if not self.running.dead and not self.broken:
            yield
        if self.running.dead or self.broken:
            raise Killed

    async def run_async(self, request):
        """The network between a process and the ledger."""
        await self.pause()
        if self.fault("lost request"):
            raise earmark.Unavailable("The request was lost.")
        if self.fault("repeated request"):
            self.start(self.repeat(request), "network", asleep=True)
        answer, refusal = await self.serve(request)
        if self.fault("lost reply"):
            if self.chance(0.5):
                return await self.run_async(request)
            raise earmark.Unavailable("The reply was lost.")
        if refusal:
            raise refusal
        return answer

    async def repeat(self, request):
        await self.serve(request)

    async def serve(self, request):
        """Do a request, and any long work that it needs first. Others act between its steps."""
        while True:
            answer, refusal = self.perform(request)
            if not isinstance(refusal, NeedsFirst):
                return answer, refusal
            for step in refusal.steps:
                done = False
                while not done:
                    await self.pause()
                    done, failure = self.perform(step)
                    if failure:
                        return None, failure

    def perform(self, request):
        # Each copy of a request has an id of its own, as it would at a server.
        self.requests += 1
        self.performing += 1
        request = replace(request, id=f"{self.requests:016x}")
        name, answer, refusal = request.command.name, None, None
        try:
            if self.format == 1:
                answer = self.store.run(request)
            else:
                self.cut = next((cut for cut in CUTS if self.fault(cut)), None)
                answer = self.store._run(request)
        except (earmark.EarmarkError, NeedsFirst) as error:
            refusal = error
        except Exception as error:
            self.broken = self.broken or error
        self.performing -= 1
        self.cut, code = None, code_of(refusal)
        self.note(request.actor or "admin", name, request.arguments, code or answer)
        if self.broken:
            raise Killed
        if request.command.writes:
            self.writes.append((self.clock.now(), request, code or answer))
            self.audit(
                self.auditor.check,
                command=name,
                id=request.id,
                actor=request.actor or "admin",
                lease=request.lease,
                args=request.arguments,
                now=micros(self.clock.now()),
                answer=answer,
                refusal=code,
                error=refusal,
            )
        return answer, refusal

    def let_others_overtake(self, writers):
        """Between a request's first look and its lock, other processes may commit."""
        write = writers.run

        def write_after_others(*arguments):
            running, cut = self.running, self.cut
            rivals = running.rivals or self.processes
            others = [one for one in rivals if one is not running and one.wakes <= self.turn]
            if others and self.performing == 1 and (running.rivals or self.fault("overtaken")):
                for process in others[-2:] * self.pick([1, 3]):
                    if process in self.processes:
                        self.resume(process)
                self.running, self.cut = running, cut
            write(*arguments)

        writers.run = write_after_others

    def make_unreliable(self, connection):
        begin, commit = connection.begin, connection.commit

        def begin_unless_down(*arguments):
            if self.cut == "database down":
                raise Disconnected("the database is down")
            return begin(*arguments)

        def commit_unless_cut(statements=()):
            cut, self.cut = self.cut, None
            if cut != "lost commit":
                commit(statements)
            if cut:
                raise Disconnected("the connection was cut")

        connection.begin, connection.commit = begin_unless_down, commit_unless_cut
