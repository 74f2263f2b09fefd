"""Under `earmark run`, a command has its own input, output, terminal, signals and exit code."""

import os
import pty
import re
import shlex
import signal
import subprocess

import pytest
from support.loopback import Reply, serving
from support.runs import clean_environment, keys_for, run, run_words, start_run

COUNT_SIGNALS = """
import os, signal, sys
heard = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1}
signal.pthread_sigmask(signal.SIG_BLOCK, heard)
print("ready", sys.stdin.isatty(), os.getppid(), flush=True)
while (number := signal.sigwait(heard)) != signal.SIGTERM:
    print("heard", number.name, flush=True)
sys.exit(3)
"""


@pytest.fixture(scope="module")
def keys():
    with serving(lambda _: Reply(500)) as url:
        yield keys_for(url)


class Terminal:
    """An interactive shell, as a person has it."""

    def __init__(self, folder, keys):
        self._ours, theirs = pty.openpty()
        self.shell = subprocess.Popen(
            ["setsid", "--ctty", "bash", "--norc", "--noediting", "-i"],
            cwd=folder,
            env=clean_environment() | keys | {"HISTFILE": ""},
            **dict.fromkeys(["stdin", "stdout", "stderr"], theirs),
        )
        os.close(theirs)
        self.shown, self._read = "", 0

    def type(self, text):
        os.write(self._ours, text.encode())

    def expect(self, pattern):
        while not (found := re.compile(pattern).search(self.shown, self._read)):
            self.shown += os.read(self._ours, 4096).decode()
        self._read = found.end()
        return found

    def close(self):
        os.close(self._ours)
        self.shell.wait()


@pytest.fixture
def terminal(tmp_path, keys):
    terminal = Terminal(tmp_path, keys)
    yield terminal
    terminal.close()


def start_in(terminal, folder, program):
    (folder / "agent.py").write_text(program)
    words = run_words("import runpy; runpy.run_path('agent.py')")
    terminal.type(f"{shlex.join(words)}\n")


def test_input_output_arguments_and_the_exit_code_pass_through(tmp_path, keys):
    script = 'cat; echo "$@"; echo oops >&2; exit 7'
    done = run(tmp_path, keys, ["sh", "-c", script, "sh", "--", "--help", "a b"], typed="typed\n")
    assert (done.returncode, done.stdout) == (7, "typed\n-- --help a b\n")
    assert done.stderr.startswith("oops\nearmark: runs/run-") and "spent nothing" in done.stderr


def test_a_command_that_a_signal_ends_gives_the_shells_code_for_it(tmp_path, keys):
    assert run(tmp_path, keys, ["sh", "-c", "kill -KILL $$"]).returncode == 137


def test_signals_are_passed_on_and_the_summary_still_comes(tmp_path, keys):
    with start_run(tmp_path, keys, COUNT_SIGNALS) as process:
        assert process.stdout.readline().startswith("ready")
        for number in (signal.SIGINT, signal.SIGUSR1):
            process.send_signal(number)
            assert process.stdout.readline() == f"heard {number.name}\n"
        process.terminate()
        out, err = process.communicate()
    assert (process.returncode, out) == (3, "") and "spent nothing" in err


def test_ctrl_c_is_heard_once_and_ctrl_z_returns_to_the_shell(tmp_path, terminal):
    start_in(terminal, tmp_path, COUNT_SIGNALS)
    earmark_pid = int(terminal.expect(r"ready True (\d+)\s")[1])
    terminal.type("\x03")
    terminal.expect("heard SIGINT")
    terminal.type("\x1a")
    terminal.expect("Stopped")
    terminal.type("fg\n")
    os.kill(earmark_pid, signal.SIGUSR1)
    terminal.expect("heard SIGUSR1")
    os.kill(earmark_pid, signal.SIGTERM)
    terminal.expect("spent nothing")
    terminal.type("echo code=$?\n")
    assert terminal.expect(r"code=(\d+)\s")[1] == "3"
    assert terminal.shown.count("heard SIGINT") == 1


def test_an_agent_that_suspends_itself_returns_to_the_shell(tmp_path, terminal):
    start_in(terminal, tmp_path, "import signal; signal.raise_signal(signal.SIGSTOP); print(6 * 7)")
    terminal.expect("Stopped")
    terminal.type("fg\n")
    terminal.expect(r"42\s+.*spent nothing")
