import os
import subprocess
import sys

import pytest
from support.programs import ROOT


def output_of(example, folder, **settings):
    env = {name: value for name, value in os.environ.items() if name != "MODEL"} | settings
    command = [sys.executable, ROOT / "examples" / f"{example}.py"]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=150)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_a_frameworks_example_pauses_and_pays_once(framework, tmp_path):
    assert output_of(f"with_{framework}", tmp_path) == [
        "paused; dana approves 60 USD",
        "paid 60 USD for order A1",
        "It is refunded.",
        "40 USD is left",
    ]


@pytest.mark.parametrize("engine", ["dbos", "temporal"])
def test_an_engines_example_pays_once_and_finishes(engine, tmp_path, request):
    address = request.getfixturevalue("temporal_address") if engine == "temporal" else ""
    assert output_of(f"with_{engine}", tmp_path, TEMPORAL_ADDRESS=address) == [
        "paid 40 USD for order A1, and the reply was lost",
        "refunded",
        "60 USD is left",
    ]


def test_the_whole_story_refunds_once(tmp_path):
    assert output_of("support_desk", tmp_path) == [
        "1. The help desk posts a ticket, twice.",
        "  admitted",
        "  duplicate",
        "2. The agent proposes a refund, which needs a person.",
        "  job waiting; 0 USD held, 0 USD committed; refunds at Stripe: 0",
        "3. Dana approves. Stripe refunds, and its reply is lost.",
        "  the model hears outcome_unknown",
        "  the model hears outcome_unknown",
        "  the agent answers: Your refund is being checked.",
        "  job unknown; 60 USD held, 0 USD committed; refunds at Stripe: 1",
        "4. A worker looks the refund up.",
        "  job succeeded; 0 USD held, 60 USD committed; refunds at Stripe: 1",
    ]


def test_each_tenant_is_served_in_turn_from_its_own_budget(tmp_path):
    assert output_of("many_tenants", tmp_path) == [
        "1. Acme has a backlog, and Globex's one ticket does not wait for it.",
        "  acme refunds 40 USD for order 1",
        "  globex refunds 75 USD for order 1",
        "  acme refunds 40 USD for order 2",
        "  acme has reached its limit",
        "2. Initech's ticket comes before it has signed up.",
        "  denied",
        "  initech refunds 20 USD for order 1",
        "3. Globex is frozen, and only Globex waits.",
        "  initech refunds 10 USD for order 2",
        "4. Globex is unfrozen.",
        "  globex refunds 10 USD for order 2",
    ]
