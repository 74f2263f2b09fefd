"""A ledger that the last release's own code keeps, until a history migrates it."""

import atexit
from contextlib import ExitStack
from functools import cache

from support import released

import earmark
from earmark.ledger import wire
from earmark.values.digest import digest

_PROGRAM = """
import contextlib, datetime, logging
from earmark.ledger import wire
from earmark.ledger.connect import open_store
from earmark.server.commands import GROUPS
from earmark.store.command import Request
from earmark.testing import ManualClock
from earmark.values.data import loads
from simulation.seeding import seeded

logging.disable(logging.CRITICAL)
commands = {command.name: command for group in GROUPS.values() for command in group}
clock, opened = ManualClock(), contextlib.ExitStack()

def begin(url, seed):
    global store
    opened.close()
    opened.enter_context(seeded(seed, first_id=1 << 24))
    store = opened.enter_context(contextlib.closing(open_store(url, clock)))

def run(name, body, actor, lease, id, now):
    clock.set(datetime.datetime.fromisoformat(now))
    command = commands[name]
    try:
        answer = store.run(Request(command, command.bind(**loads(body)), actor, lease, id))
    except earmark.EarmarkError as error:
        return None, wire.write_problem(error, 0)
    return wire.write_answer(command, answer), None
"""
_NEWER = "key_fields", "at_default", "origin", "namesakes", "process", "connected_for"
"""What today's actions send with every call, and release 1's did not."""


@cache
def _interpreter():
    """One serves all of this process's histories."""
    stack = ExitStack()
    atexit.register(stack.close)
    interpreter = stack.enter_context(released.interpreter())
    interpreter(_PROGRAM + "None")
    return interpreter


class Release1:
    """It takes the place of a store, and passes each request on as JSON."""

    def __init__(self, url, seed, clock):
        self.ask, self.clock = _interpreter(), clock
        self.ask("begin(url, seed)", url=url, seed=seed)

    def run(self, request):
        command, given = request.command, request.arguments
        if given.get("kind") == "refusals":
            raise earmark.Unavailable("Release 1 keeps no refusals to prune.")
        arguments = {name: value for name, value in given.items() if name not in _NEWER}
        if "key_fields" in given:
            arguments["key"] = digest("key", given["key_fields"])
        body, now = wire.write_arguments(command, arguments), self.clock.now().isoformat()
        sent = command.name, body, request.actor, request.lease, request.id, now
        answer, problem = self.ask("run(*sent)", sent=sent)
        if problem:
            raise wire.read_problem(problem)
        return wire.read_answer(command, answer)

    def close(self):
        self.ask("opened.close()")
