"""The backtest, as a command that a database or a server runs."""

from __future__ import annotations

from contextlib import closing

from earmark.admission.policy_tables import Policy, checked
from earmark.backtest.findings import Backtest, Findings
from earmark.backtest.replay import Replay
from earmark.backtest.world import Trial
from earmark.store.command import Command
from earmark.store.tx import Tx
from earmark.values.clock import Duration, duration


def backtest_policy(tx: Tx, policy: Policy, period: Duration) -> Backtest:
    """Say which calls of the last `period` would have gone otherwise under `policy`.

    It reads one snapshot, takes no lock and changes nothing.
    """
    tx.require_admin("backtest a policy")
    trial, since, found = Trial(tx, checked(policy)), tx.now - duration(period), Findings()
    notes = trial.check()
    for (root,) in tx.rows("SELECT chain FROM heads WHERE chain <> '' ORDER BY chain"):
        with closing(Replay(tx, trial, root, since, found)) as replay:
            replay.run()
    return found.result(since, notes)


backtest = Command(backtest_policy, writes=False, may_be_slow=True)
