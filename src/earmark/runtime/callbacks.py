"""Running one action's `settled` function for the operations where nobody else has."""

from __future__ import annotations

from earmark.ledger.flows import settled_of
from earmark.ledger.settled import run_settled
from earmark.runtime.reconciler import Reconciler
from earmark.spending.callbacks import due_callbacks, take_callbacks
from earmark.spending.due import DueLookup
from earmark.spending.records import Call, Lookup, Operation


class Callbacks(Reconciler):
    """It takes turns as lookups do. A drain will not come back, so it waits for no caller."""

    async def _due(self, limit: int) -> list[DueLookup]:
        run = self._run
        return await run.session.run(
            due_callbacks,
            self._action,
            budgets=run.settings.budgets,
            after=self._after,
            limit=limit,
            early=run.drain,
        )

    async def _take(self, ids: list[str], limit: int) -> list[Lookup]:
        run = self._run
        return await run.session.run(
            take_callbacks, self._action, ids=ids, limit=limit, early=run.drain
        )

    async def _do(self, taken: Lookup) -> None:
        function = settled_of(self._declared)

        async def settled(operation: Operation, call: Call) -> None:
            await self._ask(lambda call: function(operation, call), call)

        if taken.call is not None:
            await run_settled(self._run.session, settled, taken.call, taken.operation)
