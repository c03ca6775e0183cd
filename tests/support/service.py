"""Running a real server program for the length of a test."""

import contextlib
import shutil
import socket
import subprocess
import time

from tests.support.loopback import HOST


def program(name):
    """A program's full path. A missing one fails the test, where a skip would go unnoticed."""
    path = shutil.which(name)
    if path is None:
        raise RuntimeError(f"{name} is not on PATH; `. .ci/tools` installs it.")
    return path


def free_port():
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


def run(*command, **options):
    """Run a set-up command and return its stripped output."""
    result = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        check=False,
        **options,
    )
    if result.returncode:
        raise RuntimeError(f"{command[0]} failed: {result.stdout}{result.stderr}")
    return result.stdout.strip()


@contextlib.contextmanager
def serving(command, port, log, **options):
    """Start a server, wait until it listens on `port`, and stop it afterwards."""
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options
        )
    try:
        deadline = time.monotonic() + 60
        while not _listens(port):
            if process.poll() is not None or time.monotonic() > deadline:
                printed = log.read_text(encoding="utf-8", errors="replace")
                raise RuntimeError(f"{command[0]} did not start:\n{printed}")
            # Another process offers no event to wait on.
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.02)
        yield
    finally:
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
