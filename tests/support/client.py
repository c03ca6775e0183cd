"""The product as its users meet it: a process that speaks JSON-RPC, and the `journal` command."""

import contextlib
import itertools
import json
import os
import queue
import subprocess
import sys
import tempfile
import threading

# Only ends a hang, so it is far above what a loaded machine needs.
DEADLINE = 120
COMMAND = [sys.executable, "-m", "mcp_server"]


def environment(changes=None):
    """This process's variables with `changes`, in which None removes one."""
    merged = {**os.environ, **(changes or {})}
    return {name: str(value) for name, value in merged.items() if value is not None}


def journal(*args, input=None, env=None):
    """Runs the command in a new process. Its output is text, with line endings untouched."""
    result = subprocess.run(
        [*COMMAND, *map(str, args)],
        input=input.encode() if isinstance(input, str) else input or b"",
        env=environment(env),
        capture_output=True,
        timeout=DEADLINE,
        check=False,
    )
    result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
    return result


def text_of(result):
    return "".join(part["text"] for part in result["content"])


class Server:
    """`journal serve` while the `with` block lasts, for one thread at a time.

    It shares no code with the MCP SDK, so it can send what the SDK would not.
    """

    def __init__(self, *flags, env=None, command=(*COMMAND, "serve")):
        self._command = [*command, *map(str, flags)]
        self._env = env
        self._ids = itertools.count(1)
        self._lines = queue.Queue()
        self._killed = False
        self.notifications = []
        self.unclaimed = {}
        """The replies that have been read but not asked for, by ID."""

    def __enter__(self):
        # A file, because a pipe that nobody reads would block the server once it is full.
        self._stderr = tempfile.TemporaryFile()
        self.process = subprocess.Popen(
            self._command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            env=environment(self._env),
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        hello = {
            "protocolVersion": "2025-11-25",
            "capabilities": {},
            "clientInfo": {"name": "test-client", "version": "1.0"},
        }
        try:
            self.greeting = self.result(self.send("initialize", hello))
            self.notify("notifications/initialized")
        except BaseException:
            self.kill()
            self._release()
            raise
        return self

    def __exit__(self, failure, *_):
        try:
            if failure is None:
                self.close()
        finally:
            self.kill()
            self._release()

    def tools(self):
        """The listed tools, by name."""
        return {tool["name"]: tool for tool in self.result(self.send("tools/list"))["tools"]}

    def call(self, name, /, **arguments):
        return self.result(self.begin(name, **arguments))

    def text(self, name, /, **arguments):
        return text_of(self.call(name, **arguments))

    def write(self, request):
        return self._outcome(self.call("vault_write", **request))

    def status(self, request_id):
        return self._outcome(self.call("vault_status", request_id=request_id))

    def head(self):
        first = self.text("vault_read", paths=["README.md"]).partition("\n")[0]
        assert first.startswith("commit: "), first
        return first.split()[1]

    def begin(self, name, /, **arguments):
        """Calls a tool without waiting. Returns the ID for `result`, `reply` or `cancel`."""
        return self.send("tools/call", {"name": name, "arguments": arguments})

    def cancel(self, call_id):
        """Returns once the server has read the cancellation."""
        self.notify("notifications/cancelled", {"requestId": call_id})
        self.result(self.send("ping"))

    def send(self, method, params=None):
        call_id = next(self._ids)
        self._send({"id": call_id, "method": method, "params": params or {}})
        return call_id

    def notify(self, method, params=None):
        self._send({"method": method, "params": params or {}})

    def send_bytes(self, data):
        """Sends exactly `data`, so a whole message needs its own newline."""
        with self._deadline():
            self.process.stdin.write(data)
            self.process.stdin.flush()

    def reply(self, call_id):
        """The whole message that answers an ID, be it a result or an error."""
        with self._deadline():
            while call_id not in self.unclaimed:
                line = self._lines.get()
                assert line, f"The server ended or hung before it answered:\n{self.stderr}"
                self._accept(line)
        return self.unclaimed.pop(call_id)

    def result(self, call_id):
        reply = self.reply(call_id)
        assert "result" in reply, reply
        return reply["result"]

    def close(self):
        """Hangs up as a client does. Fails unless the server ends cleanly."""
        with contextlib.suppress(OSError):
            self.process.stdin.close()
        code = self.process.wait(DEADLINE)
        self._reader.join(DEADLINE)
        while not self._lines.empty():
            line = self._lines.get()
            # A killed server may have written half a line.
            if line and (line.endswith(b"\n") or not self._killed):
                self._accept(line)
        assert self._killed or code == 0, f"The server exited with {code}:\n{self.stderr}"

    def kill(self):
        self._killed = True
        self.process.kill()
        self.process.wait(DEADLINE)

    @property
    def stderr(self):
        """What the server has logged. Read it after `close`, as the two share a file position."""
        self._stderr.seek(0)
        return self._stderr.read().decode(errors="replace")

    @contextlib.contextmanager
    def _deadline(self):
        timer = threading.Timer(DEADLINE, self.process.kill)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()

    def _send(self, message):
        self.send_bytes(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def _read(self):
        for line in self.process.stdout:
            self._lines.put(line)
        self._lines.put(b"")

    def _accept(self, line):
        try:
            message = json.loads(line.decode())
        except ValueError:
            message = None
        is_protocol = isinstance(message, dict) and message.get("jsonrpc") == "2.0"
        assert is_protocol, f"stdout carried something other than protocol: {line[:500]!r}"
        if "method" not in message:
            self.unclaimed[message.get("id")] = message
        else:
            self.notifications.append(message)

    def _outcome(self, result):
        outcome = result.get("structuredContent")
        assert outcome, text_of(result)
        assert result.get("isError", False) == (outcome["status"] == "rejected"), result
        return outcome

    def _release(self):
        self._reader.join(DEADLINE)
        for stream in (self.process.stdin, self.process.stdout, self._stderr):
            with contextlib.suppress(OSError):
                stream.close()
