"""Git over the system's `ssh` program, which holds the keys and known hosts."""

import os
import re
import shlex
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from dulwich.client import GitClient, SSHGitClient, SSHVendor, SubprocessWrapper
from dulwich.errors import GitProtocolError, HangupException

from projector.remotes.address import Address
from projector.remotes.remote import Declined, Unreachable, sso_advice
from projector.remotes.smart import SmartRemote

# These messages prove a refusal only if the server has sent nothing, so no push has begun.
_REFUSALS = {
    "forbidden": r"permission to .* denied|marked as read.only|SAML SSO|was archived",
    "unauthorized": r"permission denied \(",
    "repository_not_found": "repository not found",
}


class SshRemote(SmartRemote):
    def __init__(self, address: Address) -> None:
        self.name = address.name
        self._address = address

    @contextmanager
    def connect(self, writing: bool, patience: float) -> Iterator[tuple[GitClient, str]]:
        address, ssh = self._address, _Ssh(patience)
        client = SSHGitClient(
            address.host,
            address.port,
            address.user,
            vendor=ssh,
            thin_packs=False,
            report_activity=ssh.heard,
        )
        try:
            yield client, address.path
        except (GitProtocolError, BrokenPipeError) as error:
            cause = "it did not answer" if ssh.timed_out else self.quote(error)
            for code, words in _REFUSALS.items():
                if not ssh.answered and re.search(words, cause, re.I):
                    advice = sso_advice(cause) or "Check the SSH key and the repository's name."
                    raise Declined(f"{self.name} refused ssh: {cause}. {advice}", code) from error
            if not isinstance(error, HangupException | BrokenPipeError):
                raise
            raise Unreachable(
                f"ssh to {self.name} failed: {cause}. Check that it works without a prompt."
            ) from error
        finally:
            ssh.stop()

    def close(self) -> None:
        """Each call has its own ssh process."""


def host_behind(alias: str, patience: float) -> str:
    """The host that the user's SSH config gives for a name. `ssh -G` opens no connection."""
    with suppress(OSError, subprocess.TimeoutExpired):  # Connecting will then say what is wrong.
        command = [*_program(), "-G", "--", alias]
        told = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=patience, check=False
        )
        if host := re.search(rb"(?m)^hostname ([\w.-]+)", told.stdout):
            return host[1].decode().lower()
    return alias


def _program() -> list[str]:
    # As in Git, the variable is split by the rules of a POSIX shell on Windows too.
    return shlex.split(os.environ.get("GIT_SSH_COMMAND") or "ssh")


class _Ssh(SSHVendor):
    """Runs ssh without prompts and ends it after `patience` seconds of silence."""

    def __init__(self, patience: float) -> None:
        self.timed_out = self.answered = False
        self._patience = patience
        self._last_heard = time.monotonic()
        self._stopped = threading.Event()

    def run_command(
        self,
        host: str,
        command: bytes,
        username: str | None = None,
        port: int | None = None,
        *_: object,
        **__: object,
    ) -> SubprocessWrapper:
        program = _program()
        options = ["-x", "-o", "BatchMode=yes", *(["-p", str(port)] if port else [])]
        target = f"{username}@{host}" if username else host
        try:
            process = subprocess.Popen(
                [*program, *options, "--", target, command.decode()],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except FileNotFoundError:
            raise Unreachable(
                f"{program[0]} was not found. Install OpenSSH or use an HTTPS remote.", lasting=True
            ) from None
        threading.Thread(target=self._watch, args=[process], daemon=True).start()
        return SubprocessWrapper(process)

    def heard(self, size: int, direction: str) -> None:
        self.answered = True
        self._last_heard = time.monotonic()

    def stop(self) -> None:
        self._stopped.set()

    def _watch(self, process: "subprocess.Popen[bytes]") -> None:
        while not self._stopped.wait(self._last_heard + self._patience - time.monotonic()):
            if time.monotonic() - self._last_heard >= self._patience:
                self.timed_out = True
                break
        with suppress(OSError):
            _kill(process)
        process.wait()


def _kill(process: "subprocess.Popen[bytes]") -> None:
    """Ends the process and its children, which would otherwise keep the pipes open and block
    a read."""
    if process.returncode is not None:
        return
    if sys.platform == "win32":
        tree = ["taskkill", "/F", "/T", "/PID", str(process.pid)]
        with suppress(OSError):
            subprocess.run(tree, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        process.kill()
    else:
        os.killpg(process.pid, signal.SIGKILL)
