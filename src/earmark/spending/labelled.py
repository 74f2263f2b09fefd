"""A call's labels, as the journal and the rules see them. No I/O.

Both go by digests where they can, so that a label's text can be erased and they still hold.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Protocol

from earmark.spending.records import Rule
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


@lru_cache(256)
def digest_of(name: str, text: str) -> str:
    return fingerprint("label", name, text)


def labels_digest(call: Labelled) -> str | None:
    """What the journal keeps of a call's labels."""
    names = sorted(call.erased or call.labels)
    return fingerprint(*[value_digest(call, name) for name in names]) if names else None


def matches(call: Labelled, name: str, globs: Sequence[str]) -> bool:
    if call.erased:
        marks = call.erased.get(name, ())
        return bool(marks) and any(glob == "*" or digest_of(name, glob) in marks for glob in globs)
    text = call.labels.get(name)
    return text is not None and (text in globs or any(fnmatchcase(text, g) for g in globs))


def _has_action(call: Labelled, globs: Sequence[str]) -> bool:
    return not globs or call.action in globs or any(fnmatchcase(call.action, g) for g in globs)


def is_among(call: Labelled, actions: Sequence[str], where: Mapping[str, Sequence[str]]) -> bool:
    return _has_action(call, actions) and (
        not where or all(matches(call, name, globs) for name, globs in where.items())
    )


def covers(rule: Rule, call: Labelled) -> bool:
    return is_among(call, rule.actions, rule.where) and not (
        rule.unless and any(matches(call, name, globs) for name, globs in rule.unless.items())
    )


def lacks(rule: Rule, call: Labelled) -> str | None:
    """A label that a rule needs of this call, and that the call does not have."""
    for name in (*rule.where, *rule.per):
        if not has(call, name):
            needed = _has_action(call, rule.actions) if name in rule.where else covers(rule, call)
            return name if needed else None
    return None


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
