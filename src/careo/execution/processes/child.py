"""What runs inside worker processes, and inside the fork server that forks them."""

import os
import pickle
import signal
import socket
import sys
import traceback
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from typing import IO, Any

from careo.core.threads import one_native_thread
from careo.execution.own_code import own_modules
from careo.execution.processes.pickled_job import JobHandle
from careo.execution.worker import Done, Task, Worker

ONE_THREAD = {
    f"{library}_THREADS": "1"
    for library in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM", "NUMBA_NUM", "POLARS_MAX")
}
FORK = 0
"""The request to the fork server for a new worker. Any other number is the id of a worker to end."""


@dataclass(frozen=True)
class ProcessSettings:
    """What a fit may rely on, as it is now: workers outlive changes to it."""

    folder: str = field(default_factory=os.getcwd)
    path: list[str] = field(default_factory=lambda: list(sys.path))
    environment: dict[str, str] = field(default_factory=lambda: {**os.environ, **ONE_THREAD})

    def adopt(self) -> None:
        os.chdir(self.folder)
        sys.path[:] = self.path
        if self.environment != os.environ:
            os.environ.clear()
            os.environ.update(self.environment)


def send(stream: IO[bytes], message: Any) -> None:
    stream.write(pickle.dumps(message, protocol=5))
    stream.flush()


def serve(requests: IO[bytes], replies: IO[bytes]) -> None:
    """Takes one job after another, until the parent goes."""
    at_birth = {module.__name__ for module in own_modules()}
    with suppress(EOFError, ConnectionError):
        while True:
            known = len(sys.modules)
            _serve_job(requests, replies)
            # A worker that has imported a user's file would miss later edits to it.
            send(replies, len(sys.modules) == known or {m.__name__ for m in own_modules()} <= at_birth)


def _serve_job(requests: IO[bytes], replies: IO[bytes]) -> None:
    settings: ProcessSettings
    handle: JobHandle
    settings, handle = pickle.load(requests)
    try:
        settings.adopt()
        worker = Worker(handle.unpack())
    except Exception as error:
        send(replies, f"{type(error).__name__}: {error}")
        return
    send(replies, None)
    with one_native_thread():
        while tasks := pickle.load(requests):
            for task in tasks:
                send(replies, _outcome(worker, task))


def _outcome(worker: Worker, task: Task) -> Done | BaseException:
    try:
        return worker.run(task)
    except (Exception, KeyboardInterrupt) as error:
        error.add_note(f"In a worker process:\n{traceback.format_exc()}")
        return error


def serve_on_standard_streams() -> None:
    """The entry point of a worker where forking is not safe."""
    requests, replies = _set_aside_streams()
    serve(os.fdopen(requests, "rb"), os.fdopen(replies, "wb"))


def run_fork_server(preloaded: list[str]) -> None:
    """Imports the libraries once and forks workers. It never computes, so it has no threads that a fork could hang."""
    parent = socket.socket(fileno=_set_aside_streams()[0])
    living: set[int] = set()
    for name in preloaded:
        with suppress(Exception):
            import_module(name)
    with suppress(ConnectionError):
        parent.sendall(b"0")
        while (request := socket.recv_fds(parent, 32, 1))[0]:
            process = int(request[0])
            if process == FORK:
                reply = _fork_worker(parent, socket.socket(fileno=request[1][0]))
                living.add(reply)
            else:
                _kill_family(process)
                reply = os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])
                living.discard(process)
            parent.sendall(b"%d" % reply)
    # The parent has ended or was killed. Nothing of its run may go on, not even a fit that hangs.
    for process in living:
        _kill_family(process)
    os._exit(0)


def _fork_worker(parent: socket.socket, channel: socket.socket) -> int:
    if process := os.fork():
        channel.close()
        os.setpgid(process, process)
        return process
    code = 1
    try:
        parent.close()
        channel.set_inheritable(False)
        # Else a process that a fit has forked would hold the channel open, and hide this one's death.
        os.register_at_fork(after_in_child=lambda: os.dup2(0, channel.fileno()))
        serve(channel.makefile("rb"), channel.makefile("wb"))
        code = 0
    except SystemExit as leaving:
        code = leaving.code if isinstance(leaving.code, int) else 1
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(code)


def _kill_family(process: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(process, signal.SIGKILL)


def _set_aside_streams() -> tuple[int, int]:
    """Returns input and output for our own use. What a fit prints goes to standard error."""
    kept = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return kept
