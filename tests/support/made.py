"""The parts of the manual that are made from the code, each between `<!-- made: NAME -->` and
`<!-- end -->`. `scripts/renew` rewrites them."""

import enum
import inspect
import re

import earmark
from earmark.admission import rules
from earmark.spending import transitions
from support import public
from support.programs import ROOT

PLACE = re.compile(r"(<!-- made: (\w+) -->\n).*?(<!-- end -->)", re.S)


def renewed(text):
    return PLACE.sub(lambda found: f"{found[1]}{globals()[found[2]]()}\n{found[3]}", text)


def _diagram(arrows):
    lines = ["```mermaid", "stateDiagram-v2", "    direction LR"]
    return "\n".join([*lines, *(f"    {arrow}" for arrow in arrows), "```"])


def operation_diagram():
    table = transitions.TRANSITIONS.items()
    return _diagram(f"{start or '[*]'} --> {end}: {when}" for (start, end), when in table)


def job_diagram():
    """The four ways to end early are one box, with their names on the arrows."""
    early, arrows = rules.FINAL - {rules.SUCCEEDED, rules.FAILED}, []
    for start, ends in rules.TRANSITIONS.items():
        arrows += [f"{start or '[*]'} --> {end}" for end in sorted(ends - early)]
        if ways := sorted(ends & early):
            arrows.append(f"{start} --> ended: {', '.join(ways)}")
    return _diagram(['state "ended early" as ended', *arrows])


def _table(heading, rows):
    lines = [" | ".join(row) for row in (heading, *rows)]
    lines = [f"| {line} |".replace("|  |", "| |") for line in lines]
    return "\n".join([lines[0], "|---" * len(heading) + "|", *lines[1:]])


def _summary(thing):
    return " ".join((inspect.getdoc(thing) or "").split("\n\n")[0].split())


def _written(name, function):
    if isinstance(function, property):
        return f"`{name}`"
    signature = str(inspect.Signature(public.parameters(function))).replace(", /", "")
    return "`" + name + signature.replace("datetime.", "") + "`"


def _returns(function):
    written = inspect.signature(function).return_annotation
    return "" if written == "None" else "`" + written.replace("|", "\\|") + "`"


def _described(exports):
    for name, thing in exports.items():
        yield _written(name, thing), _summary(thing)
        for member, method in public.members(thing).items() if inspect.isclass(thing) else ():
            yield _written(f"{name}.{member}", method), _summary(method)


def _exports(test):
    return {name: one for name, one in dict(public.modules())["earmark"].items() if test(one)}


def functions():
    exports = _exports(inspect.isfunction) | {"Worker": earmark.Worker}
    return _table(("name", "does"), _described(exports))


def methods():
    found = public.members(earmark.Ledger).items()
    rows = [(_written(name, method), _returns(method), _summary(method)) for name, method in found]
    return _table(("method", "returns", "does"), rows)


def records():
    rows = []
    for name, kind in _exports(lambda one: inspect.isclass(one) and public.fields(one)).items():
        parts = [f"`{field}`" for field in public.fields(kind)]
        parts += [_written(*member) for member in public.members(kind).items()]
        rows.append((f"`{name}`", _summary(kind), ", ".join(parts)))
    return _table(("record", "is", "has"), rows)


def enums():
    kinds = _exports(lambda one: isinstance(one, enum.EnumType)).items()
    rows = [(f"`{name}`", ", ".join(f"`{value}`" for value in kind)) for name, kind in kinds]
    return _table(("enum", "values"), rows)


def testing():
    return _table(("name", "does"), _described(dict(public.modules())["earmark.testing"]))


def modules():
    pages = {"server": "server", "receivers": "receivers"}
    pages |= {"integrations.openai": "model-spend", "integrations.anthropic": "model-spend"}
    rows = []
    for name, exports in list(public.modules())[2:]:
        short = name.removeprefix("earmark.")
        page = pages.get(short) or pages.get(short.partition(".")[0], "frameworks")
        if exports:
            names = ", ".join(f"`{export}`" for export in exports)
            rows.append((f"`{name}`", names, f"[{page}]({page}.md)"))
    return _table(("module", "names", "guide"), rows)


if __name__ == "__main__":
    for page in (ROOT / "docs").glob("*.md"):
        if (new := renewed(old := page.read_text("utf-8"))) != old:
            page.write_text(new, "utf-8")
