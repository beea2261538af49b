"""Processes that listen on loopback."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

HOST = "127.0.0.1"
STOP_SECONDS = 20


def claim_ports(*wanted: int) -> list[int]:
    """Returns ports that are free now, choosing one for each 0."""
    with ExitStack() as stack:
        try:
            return [
                stack.enter_context(socket.create_server((HOST, port))).getsockname()[1]
                for port in wanted
            ]
        except OSError as error:
            sys.exit(f"{error.strerror}: choose another port with --port")


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


class Daemon:
    """One Java process. It leads a process group, which holds the executors that a worker starts."""

    def __init__(
        self, log: Path, command: list[str], environment: dict[str, str]
    ) -> None:
        self.log, self.command, self.environment = log, command, environment
        self.start()

    def start(self) -> None:
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command,
                env=self.environment,
                cwd=self.log.parent,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def require_running(self) -> None:
        if self.process.poll() is not None:
            last_lines = self.log.read_text(errors="replace").splitlines()[-20:]
            sys.exit("\n".join([*last_lines, f"Spark has stopped: see {self.log}"]))

    def stop(self) -> None:
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(STOP_SECONDS)
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
