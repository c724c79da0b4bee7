"""Worker processes: started on demand, kept warm between runs, and ended one by one.

They are fresh interpreters, so a script needs no `__main__` guard, and the caller's threads cannot hang them.
"""

import atexit
import os
import pickle
import re
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO, Any

from careo.execution.processes.child import FORK, ONE_THREAD, send

# Other systems' own libraries do not survive a fork.
CAN_FORK = sys.platform == "linux"
# Importing these starts no thread.
_WORTH_PRELOADING = re.compile(r"sklearn\.\w+|careo\.(engines|models\.estimators)\..+|lightgbm|xgboost")


class Lost(Exception):
    """A worker process has died."""


def _interpreter(call: str, **streams: Any) -> "subprocess.Popen[bytes]":
    path = [str(entry) for entry in sys.path]
    # Ctrl-C is the parent's to handle.
    start = f"import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); sys.path[:] = {path!r}"
    code = f"{start}; import careo.execution.processes.child as child; child.{call}"
    return subprocess.Popen(
        [sys.executable, "-P", "-u", "-c", code], env=os.environ | ONE_THREAD, process_group=0, **streams
    )


def _channel() -> tuple[socket.socket, socket.socket]:
    ends = socket.socketpair()
    for end in ends:
        end.settimeout(None)  # Whatever default the program has set.
    return ends


class ForkServer:
    """A clean process from which workers are forked in milliseconds, also to replace one that crashed."""

    def __init__(self) -> None:
        in_use = [name for name in sys.modules.copy() if _WORTH_PRELOADING.fullmatch(name)]
        self._socket, theirs = _channel()
        with theirs:
            self._process = _interpreter(f"run_fork_server({in_use!r})", stdin=theirs, stdout=subprocess.DEVNULL)
        self._lock, self._greeted, self._was_asked = threading.Lock(), False, False

    @property
    def is_gone(self) -> bool:
        """One that dies as it starts counts only once it has been asked, or it would be restarted without end."""
        return self._was_asked and self._process.poll() is not None

    @property
    def is_ready(self) -> bool:
        try:
            if not self._greeted:
                self._socket.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
        except BlockingIOError:
            return False
        return True

    def ask(self, request: int, *descriptors: int) -> int:
        with self._lock:
            self._was_asked = True
            try:
                self._greeted = self._greeted or bool(self._socket.recv(1))
                socket.send_fds(self._socket, [b"%d" % request], descriptors)
                return int(self._socket.recv(32))
            except (OSError, ValueError) as error:
                raise Lost("worker processes cannot be started") from error

    def close(self) -> None:
        if not self._greeted:
            self._process.kill()
        self._socket.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)

    def disown(self) -> None:
        self._socket.close()
        self._process.returncode = 0


class Process:
    """One worker, and the streams to it."""

    def __init__(self, fork_server: ForkServer | None) -> None:
        self._fork_server, self._lock = fork_server, threading.Lock()
        self._exit_code: int | None = None
        self._requests: IO[bytes]
        self._replies: IO[bytes]
        if fork_server is None:
            self._own = _interpreter("serve_on_standard_streams()", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            assert self._own.stdin and self._own.stdout
            self._id, self._requests, self._replies = self._own.pid, self._own.stdin, self._own.stdout
            return
        ours, theirs = _channel()
        with ours, theirs:
            self._id = fork_server.ask(FORK, theirs.fileno())
            self._requests, self._replies = ours.makefile("wb"), ours.makefile("rb")

    @property
    def was_ended(self) -> bool:
        return self._exit_code is not None

    def send(self, message: Any) -> None:
        try:
            send(self._requests, message)
        except OSError:
            raise Lost(_cause(self.end())) from None

    def receive(self) -> Any:
        try:
            return pickle.load(self._replies)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise Lost(_cause(self.end())) from None

    def end(self) -> int:
        """Kills the process unless it has died, and returns its exit code. Any thread may call this."""
        with self._lock:
            if self._exit_code is None:
                self._exit_code = self._kill()
            return self._exit_code

    def close(self) -> None:
        self.end()
        for stream in (self._requests, self._replies):
            with suppress(OSError):
                stream.close()

    def _kill(self) -> int:
        if self._fork_server is None:
            self._own.kill()
            return self._own.wait()
        try:
            return self._fork_server.ask(self._id)
        except Lost:
            with suppress(ProcessLookupError):
                os.kill(self._id, signal.SIGKILL)
            return -signal.SIGKILL


def _cause(exit_code: int) -> str:
    if exit_code >= 0:
        return f"the fit ended its process with exit code {exit_code}"
    if exit_code == -signal.SIGKILL:
        return "the fit's process was killed (SIGKILL), most likely for lack of memory"
    name = next((each.name for each in signal.Signals if each == -exit_code), f"signal {-exit_code}")
    return f"the fit crashed its process ({name})"


class Pool:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._fork_server: ForkServer | None = None
        self._idle: list[Process] = []
        self.seconds_without = 0.0
        """Time that this program has spent fitting on one core: many small runs pay for a pool too."""

    @property
    def is_started(self) -> bool:
        return self._fork_server is not None or bool(self._idle)

    def warm_up(self) -> bool:
        """Starts the fork server in the background. True once a worker can be had without waiting for it."""
        with self._lock:
            if CAN_FORK and (self._fork_server is None or self._fork_server.is_gone):
                self._fork_server = ForkServer()
            return self._fork_server is None or self._fork_server.is_ready

    def borrow(self) -> Process:
        with suppress(IndexError):
            return self._idle.pop()
        return self.new_process()

    def new_process(self) -> Process:
        self.warm_up()
        return Process(self._fork_server)

    def give_back(self, process: Process) -> None:
        self._idle.append(process)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
        if self._fork_server:
            self._fork_server.close()
        self._fork_server, self.seconds_without = None, 0.0

    def forget(self) -> None:
        """In a fork of this program, the workers are still the original's."""
        if self._fork_server:
            self._fork_server.disown()
        self._lock, self._fork_server, self._idle = threading.Lock(), None, []


POOL = Pool()
atexit.register(POOL.close)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=POOL.forget)
