"""A runaway loop on OpenAI's SDK is stopped by its budget.

A stand-in on loopback answers. For a real model, set OPENAI_API_KEY and MODEL=gpt-6.1-sol.
"""

import os
from tempfile import TemporaryDirectory

import openai
from stand_in import stand_in

import earmark
from earmark.integrations.openai import Transport

ANSWER = {
    "choices": [{"message": {"role": "assistant", "content": "Let me think again."}}],
    "usage": {"prompt_tokens": 20, "completion_tokens": 900},
}

model = os.environ.get("MODEL")
client = openai.OpenAI(
    http_client=openai.DefaultHttpxClient(transport=Transport(max_output_tokens=1000)),
    **({} if model else stand_in(ANSWER)),
)

with TemporaryDirectory() as folder, earmark.connect(f"{folder}/earmark.db") as ledger:
    ledger.set_budget("research", limits=["5 USD/day"], spenders=["bot"])
    with ledger.acting_as("bot").task("research/question-1", limit="0.03 USD"):
        try:
            while True:
                answer = client.chat.completions.create(
                    model=model or "gpt-4o", messages=[{"role": "user", "content": "Are you sure?"}]
                )
                print(answer.choices[0].message.content)
        except earmark.OverBudget as refusal:
            print("stopped, with", refusal.balance.committed, "spent of", refusal.balance.limit)
