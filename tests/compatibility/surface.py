"""The public surface, one fact a line, so that an addition changes no line. Run it to record them."""

import dataclasses
import enum
import inspect
from importlib import import_module
from pathlib import Path

import typer
from support import public

import earmark
from earmark import cli, console
from earmark.server import commands, create_app, openapi
from earmark.testing import fixtures

SNAPSHOT = Path(__file__).with_name("surface.txt")


def signature(name, function):
    given = public.parameters(function)
    required = [p.name for p in given if p.default is p.empty and "VAR" not in p.kind.name]
    kind = "async" if inspect.iscoroutinefunction(function) else "call"
    yield f"{name} {kind} requires ({', '.join(required)})"
    for place, one in enumerate(given):
        where = "by name" if one.kind is one.KEYWORD_ONLY else f"at {place}"
        yield f"{name} takes {one} {where}"


def of_class(name, kind):
    if isinstance(kind, enum.EnumType):
        yield from (f"{name}.{member.name} = {member}" for member in kind)
        return
    if issubclass(kind, earmark.EarmarkError):
        yield f"{name} has the code {getattr(kind, 'code', None)}"
        yield from (f"{name}.{fact}" for fact in inspect.get_annotations(kind))
        return
    yield from (f"{name}.{field}" for field in public.fields(kind))
    made_by_users = ("Amount", "Applied", "NoEffect", "Route", "Resource", "Worker")
    # A dataclass that extends an SDK's takes that SDK's arguments too, which are not ours to keep.
    written_here = not dataclasses.is_dataclass(kind) and inspect.isfunction(kind.__init__)
    if kind.__name__ in made_by_users or (name.count(".") > 1 and written_here):
        yield from signature(name, kind.__init__)
    for member, thing in public.members(kind).items():
        if isinstance(thing, property):
            yield f"{name}.{member}"
        elif kind is not earmark.AsyncLedger:
            yield from signature(f"{name}.{member}", thing)
        else:
            yield f"{name}.{member} {'async' if inspect.iscoroutinefunction(thing) else 'call'}"


def of_python():
    for module, exports in public.modules():
        for export, thing in exports.items():
            yield (name := f"{module}.{export}")
            yield from (of_class if inspect.isclass(thing) else signature)(name, thing)
    yield from (f"fixture {name}" for name in vars(fixtures) if name.startswith("earmark_"))


def of_command(name, command):
    yield name
    for child, inner in getattr(command, "commands", {}).items():
        yield from of_command(f"{name} {child}", inner)
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    yield f"{name} requires ({', '.join(p.name for p in command.params if p.required)})"
    for one in command.params:
        if one in arguments:
            yield f"{name} takes {one.name} at {arguments.index(one)}"
        elif not getattr(one, "hidden", False):
            yield from (f"{name} takes {flag}" for flag in (*one.opts, *one.secondary_opts))


def of_commands():
    for group in cli.COMMANDS.values():
        for name, (module, _) in group.items():
            app = getattr(import_module(f"earmark.cli.{module}"), name)
            if not isinstance(app, typer.Typer):
                function, app = app, typer.Typer(add_completion=False)
                app.command()(function)
            yield from of_command(f"$ earmark {name}", typer.main.get_command(app))


def of_routes(ledger):
    pages = console.router(ledger._session.backend, None).routes
    links = [page for page in pages if page.path in ("/", "/find")]
    for route in (*create_app(ledger).routes, *links):
        for method in getattr(route, "methods", None) or ():
            if method != "HEAD":
                yield f"{method} {route.path}"
    # Those that only the Python client uses are here too: an older client must still be served.
    for name, command in commands.COMMANDS.items():
        given = command.parameters
        required = [field for field, p in given.items() if p.default is p.empty]
        yield f"POST /v1/{name} requires ({', '.join(required)})"
        yield from (f"POST /v1/{name} takes {field}" for field in given)
    for name, schema in openapi.document()["components"]["schemas"].items():
        if name[0].isupper():
            yield from (f"JSON {name}.{field}" for field in schema.get("properties", ()))


def surface(ledger):
    return {*of_python(), *of_commands(), *of_routes(ledger)}


def recorded():
    return set(SNAPSHOT.read_text("utf-8").splitlines())


if __name__ == "__main__":
    import tempfile

    # It only ever adds: a line that has been released stays.
    with tempfile.TemporaryDirectory() as folder, earmark.connect(f"{folder}/empty.db") as empty:
        SNAPSHOT.write_text("\n".join(sorted(recorded() | surface(empty))) + "\n", "utf-8")
