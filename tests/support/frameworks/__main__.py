"""Resume paused runs in a process of their own: FRAMEWORK FOLDER, with their states on stdin."""

import asyncio
import json
import sys
from pathlib import Path

import earmark
from earmark.testing import SimulatedReceiver
from support.frameworks import Script, driver, refund_action

name, folder = sys.argv[1], Path(sys.argv[2])
receiver = SimulatedReceiver(folder / "receiver.db")
script = Script()
with earmark.connect(str(folder / "earmark.db")) as ledger:
    for style, state in json.load(sys.stdin).items():
        with ledger.acting_as("bot").task(f"support/{style}"):
            agent = driver(name, script, refund_action(receiver, style), folder)
            assert asyncio.run(agent.resume(state)) is None
print(json.dumps({"asked": script.asked, "heard": script.heard}))
