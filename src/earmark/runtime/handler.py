"""`@earmark.handler`: the function that runs a workflow's jobs."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Awaitable, Callable
from typing import Any, Generic, TypeVar

from earmark.admission.records import Job
from earmark.spending.records import Resource
from earmark.values.errors import InvalidInput, shown
from earmark.values.names import check_id

R = TypeVar("R")
Reading = int | str | Resource
Reader = TypeVar("Reader", bound=Callable[[str], Reading | Awaitable[Reading]])


class Handler(Generic[R]):
    """A function that a `Worker` runs for each job of one workflow and version."""

    def __init__(self, function: Callable[[Job], R], workflow: str, version: int) -> None:
        functools.update_wrapper(self, function)
        self.workflow = workflow
        self.version = version
        self._function = function
        self._reader: Callable[[str], Any] | None = None

    def __call__(self, job: Job, /) -> R:
        return self._function(job)

    def __repr__(self) -> str:
        return f"<handler of {self.workflow}, version {self.version}>"

    def refresh(self, function: Reader, /) -> Reader:
        """Declare how to read a resource's present version from its owner.

        `function` takes the resource's id and returns its version. It may return an
        `earmark.Resource` instead, to say also whether the resource is allowed.
        """
        _check_takes_one(function, f"The refresh of {self.workflow}", "the resource's id")
        self._reader = function
        return function


def handler(workflow: str, version: int = 1) -> Callable[[Callable[[Job], R]], Handler[R]]:
    """Declare the plain or async function that runs a workflow's jobs, inside each job's task.

    `workflow` is the workflow's name. The function gets the jobs whose event has `version` as its
    `workflow_version`.
    """
    if callable(workflow):
        raise InvalidInput(
            'A handler needs its workflow\'s name, as in @earmark.handler("restock").'
        )
    name = check_id(workflow)
    if type(version) is not int or not 1 <= version < 2**31:
        raise InvalidInput(f"{shown(version)} is not a workflow's version. Give 1, 2, 3 and so on.")

    def decorate(function: Callable[[Job], R]) -> Handler[R]:
        _check_takes_one(function, f"The handler of {name}", "the job")
        return Handler(function, name, version)

    return decorate


def _check_takes_one(function: Callable[..., Any], what: str, argument: str) -> None:
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise InvalidInput(f"{what} is a generator, so its body would never run. Remove the yield.")
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        raise InvalidInput(f"{what} must be a function of one argument: {argument}.") from None
    except ValueError:
        pass  # Some built-in functions publish no signature.
