"""The manual's production set-up, run as it is written."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest
from support.jobs import until
from support.loopback import Reply, serving
from support.programs import ROOT, free_port, program
from support.senders import SECRET, outcomes, signed
from support.spending import figures

import earmark

PAGE = (ROOT / "docs" / "production.md").read_text("utf-8")
POLICY, APP, SET_UP, START = re.findall(r"^```\w+\n(.*?)^```$", PAGE, re.S | re.M)[:4]
PAY = "print(issue, file=open('paid', 'a'), flush=True); assert issue != 'lost'"


@pytest.mark.backends("postgres")
def test_a_webhook_pays_once_and_old_unknown_money_raises_an_alert(database, tmp_path):
    program("curl", "apt install curl")
    (tmp_path / "earmark.toml").write_text(POLICY.replace("= 900", "= 1"))
    (tmp_path / "app.py").write_text(APP.replace("pass", PAY))
    url, alerts = f"http://127.0.0.1:{(port := free_port())}", []

    def close_issue(issue, delivery):
        body = json.dumps({"action": "closed", "issue": {"node_id": issue}}).encode()
        headers = signed("github", body, id=delivery, event="issues")
        return outcomes(httpx2.post(f"{url}/hooks/github", content=body, headers=headers))

    with serving(lambda asked: alerts.append(json.loads(asked.body)) or Reply()) as slack:
        settings = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "DATABASE_URL": database,
            "PORT": str(port),
            "GITHUB_WEBHOOK_SECRET": SECRET,
            "SLACK_WEBHOOK_URL": slack,
        }
        script = f"{SET_UP}{START}touch started; wait"
        shell = subprocess.Popen(
            ["bash", "-ec", script], cwd=tmp_path, env=settings, start_new_session=True
        )
        try:
            until((tmp_path / "started").exists)
            sent = [("I1", "d1"), ("I1", "d1"), ("I1", "d2"), ("lost", "d3")]
            decided = [outcome for one in sent for outcome in close_issue(*one)]
            assert decided == ["admitted", "duplicate", "admitted", "admitted"]
            with earmark.connect(url, token=(tmp_path / "dana.token").read_text()) as dana:
                until(lambda: any("still unknown" in alert["text"] for alert in alerts))
                [item] = dana.inbox()
                assert f"https://earmark.example.com/find?id={item.id}" in alerts[0]["text"]
                dana.resolve(item.id, earmark.Applied(), note="it is on the statement")
                until(lambda: [job.state for job in dana.jobs()] == ["succeeded"] * 3)
                assert figures(dana, "bounties") == (0, 40, 0, 460)
        finally:
            os.killpg(shell.pid, signal.SIGKILL)
            shell.wait()
    assert sorted((tmp_path / "paid").read_text().split()) == ["I1", "lost"]
