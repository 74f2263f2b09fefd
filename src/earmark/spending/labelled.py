"""A call's labels, as the journal and the rules see them. No I/O.

Both go by digests where they can, so that a label's text can be erased and they still hold.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Protocol

from earmark.values.digest import fingerprint
from earmark.values.errors import Denied
from earmark.values.labels import check_labels

Erased = dict[str, list[str]]
"""For each erased label, the digest of its value and then those of the globs that it matched."""


class Labelled(Protocol):
    """A call, at any stage: proposed, quoted, refused or run."""

    @property
    def action(self) -> str: ...
    @property
    def labels(self) -> Mapping[str, str]: ...
    @property
    def erased(self) -> Erased | None: ...


def with_task_labels(own: Mapping[str, str], of_task: Mapping[str, str]) -> Mapping[str, str]:
    """A call's or an inner task's labels, with those of the task around it."""
    if not own or not of_task:
        return own or of_task
    for name in own:
        if of_task.get(name, own[name]) != own[name]:
            # The values stay out of the words, which are journalled.
            raise Denied(f"This task is about another {name}. Act only for the task's own {name}.")
    return check_labels({**of_task, **own})


def has(call: Labelled, name: str) -> bool:
    return name in call.labels or name in (call.erased or ())


def value_digest(call: Labelled, name: str) -> str:
    return call.erased[name][0] if call.erased else digest_of(name, call.labels[name])


def digest_of(name: str, text: str) -> str:
    return fingerprint("label", name, text)


def labels_digest(call: Labelled) -> str | None:
    """What the journal keeps of a call's labels."""
    names = sorted(call.erased or call.labels)
    return fingerprint(*[value_digest(call, name) for name in names]) if names else None


def matches(call: Labelled, name: str, globs: Iterable[str]) -> bool:
    if call.erased:
        marks = call.erased.get(name, ())
        return bool(marks) and any(glob == "*" or digest_of(name, glob) in marks for glob in globs)
    text = call.labels.get(name)
    return text is not None and any(text == glob or fnmatchcase(text, glob) for glob in globs)


def erasure(labels: Mapping[str, str], globs: Mapping[str, Iterable[str]]) -> Erased | None:
    """What to keep in place of labels. `globs` are those that today's rules use, by label."""
    return {
        name: [
            digest_of(name, text),
            *(
                digest_of(name, g)
                for g in globs.get(name, ())
                if g != text and fnmatchcase(text, g)
            ),
        ]
        for name, text in labels.items()
    } or None
