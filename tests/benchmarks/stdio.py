"""One lean MCP client for every server, so that none pays more for it than another."""

import contextlib
import itertools
import json
import re
import subprocess
import tempfile
import threading
from pathlib import Path

from tests.support.client import text_of

# Only ends a hang.
LIFETIME = 4 * 3600
_HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "benchmark", "version": "1.0"},
}


def peak_in(status):
    """The megabytes that a process's status in /proc gives as its peak."""
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6


class Client:
    """A server's process while the `with` block lasts. It makes one call at a time."""

    def __init__(self, command, env):
        self._command = [str(part) for part in command]
        self._env = env
        self._ids = itertools.count(1)

    def __enter__(self):
        self._stderr = tempfile.TemporaryFile()
        self._process = subprocess.Popen(
            self._command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            env=self._env,
            cwd=self._env["HOME"],
        )
        self._watchdog = threading.Timer(LIFETIME, self._process.kill)
        self._watchdog.daemon = True
        self._watchdog.start()
        try:
            self.request("initialize", _HELLO)
            self._send({"method": "notifications/initialized"})
            assert self.request("tools/list", {})["tools"]
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._watchdog.cancel()
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            self._process.stdin.close()
            self._process.wait(10)
        self._process.kill()
        self._process.wait()
        self._process.stdout.close()
        self._stderr.close()

    def request(self, method, params):
        call_id = next(self._ids)
        self._send({"id": call_id, "method": method, "params": params})
        for line in self._process.stdout:
            message = json.loads(line)
            if message.get("id") == call_id and "method" not in message:
                assert "result" in message, message
                return message["result"]
        self._stderr.seek(0)
        raise RuntimeError(f"{self._command} ended: {self._stderr.read().decode()[-2000:]}")

    def call(self, name, /, **arguments):
        return self.request("tools/call", {"name": name, "arguments": arguments})

    def text(self, name, /, **arguments):
        """The text of a call that must succeed."""
        result = self.call(name, **arguments)
        assert not result.get("isError"), result
        return text_of(result)

    def peak_megabytes(self):
        """Peak RSS, mapped files included; None off Linux.

        `getrusage` will not do, as a child's peak starts at its parent's size.
        """
        status = Path(f"/proc/{self._process.pid}/status")
        return peak_in(status.read_text()) if status.exists() else None

    def _send(self, message):
        self._process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._process.stdin.flush()
