"""Schemathesis, seeded, on a populated ledger: no 5xx, and every answer is as the document says."""

import asyncio
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest
import schemathesis
from hypothesis import given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance
from support.tenants import CLAIM, populate

from earmark.server.openapi import document
from earmark.testing import ManualClock

CHECKS = [not_a_server_error, content_type_conformance, response_schema_conformance]
MODES = st.sampled_from(list(schemathesis.GenerationMode))
EXAMPLES = 15


@pytest.fixture(scope="module")
def world(tmp_path_factory, open_site):
    clock = ManualClock(datetime(2026, 3, 2, 12, tzinfo=UTC))
    with ExitStack() as stack:
        # Nothing may be sent to a notification's random address.
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.setattr("earmark.server.notifier.run", lambda store: asyncio.sleep(0))
        site = open_site(stack, str(tmp_path_factory.mktemp("fuzz") / "earmark.db"), clock)
        made = populate(site.ledger, clock)
        yield site, made, schemathesis.openapi.from_url(f"{site.url}/openapi.json")
        assert site.ledger.verify().ok


def real_values(made, path):
    """Random text names nothing, so some of it is swapped for names that reach the rules."""
    ids = {"job": [made.pending, made.running, made.failed], "resource": ["acme-item"]}
    operations = ["acme-held", "acme-sent", "acme-paid"]
    return {
        "id": next((some for word, some in ids.items() if word in path), operations),
        "path": ["acme", "acme/child"],
        "budget": ["acme"],
        "amount": ["1 USD", "2000 USD"],
        "quote_id": [made.asked.id, made.granted.id],
        "approval_id": [made.approval.id],
        "digest": [made.asked.digest],
        "token": [CLAIM],
        "lease": [made.lease],
        "source": ["acme-feed"],
        "workflow": ["acme-flow"],
    }


@pytest.mark.parametrize("path", document()["paths"])
def test_no_input_breaks_a_route(world, path):
    site, made, schema = world
    [operation] = schema[path].values()
    real = real_values(made, path)
    actor = "spender" if path in ("/v1/quote", "/v1/open_task") else "admin"
    signed_in = {"Authorization": f"Bearer {made.tokens[actor]}"}

    @settings(max_examples=EXAMPLES)
    @given(MODES.flatmap(lambda mode: operation.as_strategy(generation_mode=mode)), st.data())
    def run(case, data):
        if isinstance(case.body, dict) and data.draw(st.integers(0, 3)):
            for name in sorted(real.keys() & case.body.keys()):
                case.body[name] = data.draw(st.sampled_from(real[name]))
            case.headers = {}
        case.validate_response(case.call(site.url, headers=signed_in), checks=CHECKS)

    run()
