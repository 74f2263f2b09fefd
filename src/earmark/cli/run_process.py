"""Running a command so that it feels as if the shell had started it.

It stays in this process's group, so it reads the terminal itself, and Ctrl-C and Ctrl-Z reach it
directly. What is sent to this process alone is passed on.
"""

from __future__ import annotations

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Self

_KEYS = {signal.SIGINT, signal.SIGQUIT}
_PASSED_ON = {*_KEYS, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2}


class Runner:
    """Inside its `with` block no signal ends this process, so what follows the command is done."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._early: list[int] = []
        # One that is ignored, as under nohup, stays so for the command too.
        self._heard = {n for n in _PASSED_ON if signal.getsignal(n) is not signal.SIG_IGN}

    def __enter__(self) -> Self:
        self._before = {number: signal.signal(number, self._pass_on) for number in self._heard}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._before.items():
            signal.signal(number, handler)

    def run(self, command: Sequence[str], environment: Mapping[str, str]) -> int:
        """The command's exit code, or 128 and the number of the signal that ended it."""
        # Descriptors that the shell gave stay open, as for <(...). Python's own are never inherited.
        self._child = child = subprocess.Popen(command, env=environment, close_fds=False)
        for number in self._early:
            child.send_signal(number)
        code = _wait(child, self._heard) if hasattr(signal, "sigtimedwait") else child.wait()
        return code if code >= 0 else 128 - code

    def _pass_on(self, number: int, _: object) -> None:
        if self._child is None:
            self._early.append(number)
        elif number not in _KEYS or not _in_foreground():
            self._child.send_signal(number)


def _wait(child: subprocess.Popen[bytes], heard: set[signal.Signals]) -> int:
    """Where a signal's sender can be known, an interrupt from a program is told from a key."""
    awaited = {*heard, signal.SIGCHLD}
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    try:
        while (code := child.poll()) is None:
            # An agent that reads Ctrl-Z itself stops only itself, and the shell waits for this one.
            with suppress(ChildProcessError):
                if os.waitid(os.P_PID, child.pid, os.WSTOPPED | os.WNOHANG) and _in_foreground():
                    os.killpg(0, signal.SIGTSTP)
            sent = signal.sigtimedwait(awaited, 0.5)
            if sent and sent.si_signo in heard and (sent.si_pid or sent.si_signo not in _KEYS):
                child.send_signal(sent.si_signo)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    return code


def _in_foreground() -> bool:
    with suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
