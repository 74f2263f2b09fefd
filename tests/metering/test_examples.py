import runpy
from contextvars import Context

import pytest
from support.programs import ROOT

pytestmark = pytest.mark.backends("sqlite")


# Three answers of 20 tokens in and 900 out: at 2.50 and 10 a million, and at 1 and 5.
@pytest.mark.parametrize(
    ("sdk", "end"),
    [("openai", "0.02715 USD spent of 0.03 USD"), ("anthropic", "0.01356 USD spent of 0.015 USD")],
)
def test_the_budget_stops_the_loop(monkeypatch, capsys, sdk, end):
    monkeypatch.delenv("MODEL", raising=False)
    monkeypatch.syspath_prepend(ROOT / "examples")
    Context().run(runpy.run_path, ROOT / "examples" / f"with_{sdk}.py", run_name="__main__")
    lines = capsys.readouterr().out.splitlines()
    assert lines == ["Let me think again."] * 3 + [f"stopped, with {end}"]
