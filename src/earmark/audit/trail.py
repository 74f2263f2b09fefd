"""Following one id to the journal entries that explain it, by indexed reads of bounded size."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from earmark.admission.events import subject_of
from earmark.audit.entries import budget_of, noun_of, read_facts
from earmark.spending import checks
from earmark.spending.access import existing
from earmark.spending.records import Rule
from earmark.spending.refusals import Refusal
from earmark.store.journal import JOURNAL, Entry
from earmark.store.paging import subtree
from earmark.store.table import Row
from earmark.store.tx import Tx
from earmark.values.clock import to_micros
from earmark.values.names import ADMIN

FIRST, LAST = 20, 100
"""How many of one subject's entries are read, from each end."""
_RULE_CHANGES = 1000
MAX_RELATED = 50
"""How many operations, requests or events are followed from one job, budget or quote."""


class Trail:
    """Entries that the caller may read. A link is followed only from a record that it may read."""

    def __init__(self, tx: Tx) -> None:
        self.tx = tx
        self.entries: dict[tuple[str, int], Entry] = {}
        self.truncated = False
        self.withheld = False
        self._own: set[tuple[str, str]] = set()
        self._seen: set[tuple[str | None, str]] = set()

    def may_read(self, path: str | None) -> bool:
        if self.tx.actor == ADMIN:
            return True
        allowed = path is not None and checks.may_read(existing(self.tx, path), self.tx.actor)
        self.withheld |= not allowed
        return allowed

    def read(self, noun: str | None, subject: str) -> list[Entry]:
        """Add the entries about one subject, unless they are here already."""
        if (noun, subject) in self._seen:
            return []
        self._seen.add((noun, subject))
        select = f"{JOURNAL.select} WHERE subject = ? AND kind LIKE ? ORDER BY"
        values = subject, f"{noun}.%" if noun else "%"
        rows = self.tx.rows(f"{select} at, chain, seq LIMIT {FIRST + LAST + 1}", *values)
        if cut := len(rows) > FIRST + LAST:
            newest = f"{select} at DESC, chain DESC, seq DESC LIMIT {LAST}"
            rows[FIRST:] = self.tx.rows(newest, *values)
        found = [entry for entry in map(JOURNAL.decode, rows) if self._may_see(entry)]
        self.truncated |= cut and bool(found)
        self.entries.update({(entry.chain, entry.seq): entry for entry in found})
        return found

    def _may_see(self, entry: Entry) -> bool:
        if self.tx.actor == ADMIN or (noun_of(entry), entry.subject) in self._own:
            return True
        return self.may_read(budget_of(self.tx, entry))

    def own(self, noun: str, subject: str) -> None:
        """A request that a rule puts to the caller, or their grant. They need no role to read it."""
        self._own.add((noun, subject))
        self.read(noun, subject)

    def rule(self, rule: Rule) -> None:
        """The latest changes to one rule."""
        sql = f"{JOURNAL.select} WHERE subject = ? AND kind LIKE ? ORDER BY at DESC LIMIT {_RULE_CHANGES}"
        for entry in map(JOURNAL.decode, self.tx.rows(sql, rule.budget, "budget.rule%")):
            if read_facts(entry.facts).get("rule") == rule.name:
                self.entries[entry.chain, entry.seq] = entry

    def related(self, sql: str, *values: Any) -> list[Row]:
        rows = self.tx.rows(f"{sql} LIMIT {MAX_RELATED + 1}", *values)
        self.truncated |= len(rows) > MAX_RELATED
        return rows[:MAX_RELATED]

    def operation(self, id: str) -> None:
        """It need not exist: a reservation may only ever have been refused."""
        for quote_id in _facts(self.read("operation", id), "quote"):
            self.quote(quote_id)
        for budget, quote_id in self.tx.rows(
            "SELECT budget, quote_id FROM operations WHERE id = ?", id
        ):
            if self.may_read(budget):
                self.quote(quote_id)

    def quote(self, id: str) -> None:
        """A quote with what led to it, but not its siblings."""
        for budget, job_id in self.tx.rows("SELECT budget, job_id FROM quotes WHERE id = ?", id):
            if self.may_read(budget):
                self.read("quote", id)
                self._opening(budget)
                if job_id is not None:
                    self.job(job_id)

    def uses(self, quote_id: str) -> None:
        self.quote(quote_id)
        sql = "SELECT operation_id FROM approvals WHERE quote_id = ? AND operation_id IS NOT NULL"
        self._each(self.operation, f"{sql} ORDER BY ordinal DESC", quote_id)

    def refusal(self, refusal: Refusal) -> None:
        """The first and the last time that a call was refused."""
        self._opening(refusal.budget)
        sql = f"{JOURNAL.select} WHERE subject = ? AND at = ? AND facts LIKE ? LIMIT {FIRST}"
        for subject in {refusal.budget, refusal.subject or refusal.budget}:
            for at in {refusal.created_at, refusal.last_at}:
                rows = self.tx.rows(sql, subject, to_micros(at), f'%"{refusal.id}"%')
                self.entries.update({(e.chain, e.seq): e for e in map(JOURNAL.decode, rows)})

    def job(self, id: str) -> None:
        entries = self.read("job", id)
        sql = "SELECT budget, source, event_id FROM jobs WHERE id = ?"
        for budget, source, event_id in self.tx.rows(sql, id):
            if self.may_read(budget):
                coalesced = _facts(entries, "event")[-MAX_RELATED:]
                for subject in [subject_of(source, event_id), *coalesced]:
                    self.read("event", subject)

    def work(self, job_id: str) -> None:
        """A job with all that it spent or asked for."""
        self.job(job_id)
        for (budget,) in self.tx.rows("SELECT budget FROM jobs WHERE id = ?", job_id):
            if self.may_read(budget):
                self.spending(f"{budget}/{job_id}", whole=True)

    def spending(self, path: str, whole: bool) -> None:
        """A budget's own doings and its subtree's holds. For a task, the `whole` subtree's doings."""
        self.read("budget", path)
        under, bounds = subtree(path)
        where, values = (under, bounds) if whole else ("budget = ?", (path,))
        latest = f"SELECT id FROM operations WHERE {where} ORDER BY budget DESC, created_at DESC"
        self._each(self.operation, latest, *values)
        held = f"SELECT id FROM operations WHERE settled_at IS NULL AND {under}"
        self._each(self.operation, held, *bounds)
        asked = f"SELECT quote_id FROM approvals WHERE state <> 'used' AND {where}"
        self._each(self.quote, f"{asked} ORDER BY budget DESC, expires_at DESC", *values)

    def _opening(self, path: str) -> None:
        if ("opening", path) in self._seen:
            return
        self._seen.add(("opening", path))
        first = f"{JOURNAL.select} WHERE subject = ? ORDER BY at, chain, seq LIMIT {FIRST}"
        for entry in map(JOURNAL.decode, self.tx.rows(first, path)):
            if entry.kind == "budget.opened":
                self.entries[entry.chain, entry.seq] = entry

    def _each(self, follow: Callable[[str], object], sql: str, *values: Any) -> None:
        for (id,) in self.related(sql, *values):
            follow(id)


def _facts(entries: list[Entry], name: str) -> list[str]:
    facts = (read_facts(entry.facts).get(name) for entry in entries)
    return list(dict.fromkeys(fact for fact in facts if isinstance(fact, str)))
