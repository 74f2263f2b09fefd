"""`earmark worker`: run the handlers and reconcile the actions that some modules hold."""

from __future__ import annotations

import inspect
import logging
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Annotated, Any

import typer

from earmark.cli.common import DEFAULT_DB, As, Db, Json, opened
from earmark.cli.health import HealthHost, HealthPort, probe
from earmark.cli.logs import start_logging
from earmark.ledger.front import Ledger
from earmark.runtime.handler import Handler
from earmark.runtime.worker import GRACE, MAX_CONCURRENCY, Worker
from earmark.values.errors import InvalidInput, shown

log = logging.getLogger("earmark.worker")


def worker(
    modules: Annotated[
        list[str],
        typer.Argument(metavar="MODULE...", help="Modules in or under this folder, such as app."),
    ],
    drain: Annotated[bool, typer.Option("--drain", help="Do all that is due, then exit.")] = False,
    concurrency: Annotated[
        int, typer.Option(min=1, max=MAX_CONCURRENCY, help="How many jobs may run at once.")
    ] = 1,
    grace: Annotated[
        float,
        typer.Option(min=0, max=86400, help="Seconds that running jobs get after a signal."),
    ] = GRACE,
    budget: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Look up only the operations under this. Repeatable."),
    ] = None,
    quiet: Annotated[bool, typer.Option("--quiet", help="Log only warnings and errors.")] = False,
    health_port: HealthPort = None,
    health_host: HealthHost = "127.0.0.1",
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """Run jobs, fire schedules, read brokers, and look unknown operations up.

    On SIGTERM or Ctrl-C it claims no more, lets its jobs finish, and exits 0. A second signal hands
    them back at once.
    """
    # Imports can be slow, and until they are done there is nothing to finish or hand back.
    with _handling(lambda *_: os._exit(0), signal.SIGTERM):
        sys.path.insert(0, os.getcwd())
        work = [one for name in modules for one in _work_in(_imported(name))]
        if not work:
            raise InvalidInput(
                f"There is no handler or action in {', '.join(modules)}. Decorate a function with "
                "@earmark.handler(WORKFLOW), or import one at the top of the module."
            )
        start_logging(as_json, quiet)
        with opened(db, actor) as ledger:
            running = Worker(
                ledger, work, concurrency=concurrency, brokers=True, budgets=budget or None
            )
            with probe(running, health_host, health_port), _stopped_by_signals(running, grace):
                running.drain() if drain else running.run()
        log.info("The worker has stopped.")


def _imported(given: str) -> ModuleType:
    name = os.path.normpath(given).removesuffix(".py").replace(os.sep, ".")
    if not all(name.split(".")):
        raise InvalidInput(
            f"{shown(given)} is not a module in or under this folder. Run the worker from your "
            "project's folder, and give a name such as app or agents.refunds."
        )
    loaded, file = sys.modules.get(name), os.path.abspath(f"{name}.py")
    if loaded and os.path.exists(file) and getattr(loaded, "__file__", None) != file:
        raise InvalidInput(f"Python already has a module named {name}. Rename your {name}.py.")
    try:
        return import_module(name)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            raise InvalidInput(
                f"There is no module {name} in {os.getcwd()}. Check the name and the folder."
            ) from error
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame for frame in frames if frame.name == "<module>"]
        known = lines and not isinstance(error, SyntaxError)
        place = (
            f" ({os.path.basename(lines[-1].filename)}, line {lines[-1].lineno})" if known else ""
        )
        raise InvalidInput(
            f"The module {name} could not be imported: {type(error).__name__}: {error}{place}"
        ) from error


def _work_in(module: ModuleType) -> list[Callable[..., Any]]:
    # Statically, since a lazy proxy among a module's names may answer to any attribute, or raise.
    return [
        one
        for one in vars(module).values()
        if type(one) is Handler
        or inspect.getattr_static(one, "_earmark_receiver", None) is not None
        if not inspect.isclass(one)
    ]


@contextmanager
def _handling(handle: Callable[..., None], *signals: signal.Signals) -> Iterator[None]:
    before = {number: signal.signal(number, handle) for number in signals}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def _stopped_by_signals(running: Worker[Ledger], grace: float) -> Iterator[None]:
    signalled = False

    def stop(*_: object) -> None:
        nonlocal signalled
        running.stop(0 if signalled else grace)
        signalled = True

    with _handling(stop, signal.SIGTERM, signal.SIGINT):
        yield
    if signalled:
        # Python waits at exit for threads that a handler started, though its job was handed back.
        last_resort = threading.Timer(5, os._exit, [0])
        last_resort.daemon = True
        last_resort.start()
