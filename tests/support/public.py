"""What is public, read from the code."""

import dataclasses
import inspect
import pkgutil
from importlib import import_module

from pydantic import BaseModel


def modules():
    """Each public module, with the objects that it exports."""
    names = ["earmark", "earmark.testing", "earmark.server", "earmark.receivers"]
    for package in ("earmark.receivers", "earmark.integrations"):
        found = pkgutil.iter_modules(import_module(package).__path__)
        names += [f"{package}.{one.name}" for one in found if not one.name.startswith("_")]
    for name in names:
        module = import_module(name)
        yield name, {export: getattr(module, export) for export in sorted(module.__all__)}


def fields(kind):
    """A record's fields, less those that are Earmark's own business."""
    if issubclass(kind, BaseModel):
        return list(kind.model_fields)
    if dataclasses.is_dataclass(kind):
        own = inspect.get_annotations(kind)
        return [one.name for one in dataclasses.fields(kind) if one.compare and one.name in own]
    return []


def members(kind):
    """The methods and properties that Earmark's own classes define, in the order written."""
    ours = [base for base in reversed(kind.__mro__) if base.__module__.startswith("earmark")]
    theirs = [base for base in kind.__mro__ if base not in ours]
    found = {}
    for name in (name for base in ours for name in vars(base) if not name.startswith("_")):
        member = getattr(kind, name, None)
        overrides = any(hasattr(base, name) for base in theirs)
        if (inspect.isroutine(member) or isinstance(member, property)) and not overrides:
            found[name] = member
    return found


def parameters(function):
    given = inspect.signature(function).parameters.values()
    return [one.replace(annotation=one.empty) for one in given if one.name != "self"]
