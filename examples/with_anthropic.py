"""A runaway loop on Anthropic's SDK is stopped by its budget.

A stand-in on loopback answers. For a real model, set ANTHROPIC_API_KEY and MODEL=claude-haiku-4-5.
"""

import os
from tempfile import TemporaryDirectory

import anthropic
from stand_in import stand_in

import earmark
from earmark.integrations.anthropic import Transport

ANSWER = {
    "content": [{"type": "text", "text": "Let me think again."}],
    "usage": {"input_tokens": 20, "output_tokens": 900},
}

model = os.environ.get("MODEL")
client = anthropic.Anthropic(
    http_client=anthropic.DefaultHttpxClient(transport=Transport()),
    **({} if model else stand_in(ANSWER)),
)

with TemporaryDirectory() as folder, earmark.connect(f"{folder}/earmark.db") as ledger:
    ledger.set_budget("research", limits=["5 USD/day"], spenders=["bot"])
    with ledger.acting_as("bot").task("research/question-1", limit="0.015 USD"):
        try:
            while True:
                answer = client.messages.create(
                    model=model or "claude-haiku-4-5",
                    max_tokens=1000,
                    messages=[{"role": "user", "content": "Are you sure?"}],
                )
                print(*(block.text for block in answer.content if block.type == "text"))
        except earmark.OverBudget as refusal:
            print("stopped, with", refusal.balance.committed, "spent of", refusal.balance.limit)
