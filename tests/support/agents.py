"""The real Codex and Claude Code CLIs, each in a scratch home and talking to a mock model.

Neither is looked up on the PATH or inherits a variable, so a developer's own copy, settings and
credentials stay out of reach.
"""

import json
import os
import select
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from tests.support.client import COMMAND, DEADLINE
from tests.support.mock_model import MockModel
from tests.support.service import program

CLIENTS = Path(__file__).resolve().parents[2] / ".tools" / "clients"
KEY = "made-up-key"


def npm_program(name):
    """The command for a program that .ci/tools has installed."""
    if not (CLIENTS / name).exists():
        raise RuntimeError(f"{name} is not in {CLIENTS}; `. .ci/tools` installs it.")
    return [program("node"), str((CLIENTS / name).resolve())]


def claude_program():
    import claude_agent_sdk

    name = "claude.exe" if os.name == "nt" else "claude"
    return Path(claude_agent_sdk.__file__).parent / "_bundled" / name


class Account:
    """A scratch user: a home folder, a project folder and next to no environment."""

    def __init__(self, folder):
        self.home, self.project = Path(folder) / "user home", Path(folder) / "project"
        temporary = Path(folder) / "tmp"
        for path in (self.home, self.project, temporary):
            path.mkdir(parents=True, exist_ok=True)
        self.environment = {
            "HOME": str(self.home),
            "PATH": os.defpath,
            "TMPDIR": str(temporary),
            "PYTHONPATH": str(Path(__file__).parent / "strict"),
            "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
        }

    def run(self, *command, env=None, code=0):
        """Returns what the command printed. Fails unless it exits with `code`."""
        result = subprocess.run(
            list(map(str, command)),
            cwd=self.project,
            env=self.environment | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=DEADLINE,
            check=False,
        )
        assert result.returncode == code, f"{result.returncode}: {result.stdout}{result.stderr}"
        return result.stdout


class Agent(Account):
    name: str

    def install(self, *flags):
        self.run(*COMMAND, "install", self.name, *flags)

    def converse(self, *steps, prompt="Go on.", flags=(), env=None):
        """Holds a new conversation with a model that follows `steps`, and returns that model."""
        with MockModel(*steps) as model:
            command, variables = self.launch(model.url, prompt, flags)
            self.run(*command, env=variables | (env or {}))
        return model


class ClaudeCode(Agent):
    name = "claude"

    def launch(self, url, prompt, flags):
        variables = {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        return [claude_program(), "-p", prompt, *flags], variables

    @contextmanager
    def terminal(self, url):
        """An interactive session, which alone has `@`. Gives a function that types and waits."""
        import pty

        state = self.home / ".claude.json"
        welcomed = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [KEY]},
            "projects": {str(self.project): {"hasTrustDialogAccepted": True}},
        }
        state.write_text(json.dumps(json.loads(state.read_bytes()) | welcomed))
        ours, theirs = pty.openpty()

        def type_until(keys, expected, again=False):
            shown, end = b"", time.monotonic() + DEADLINE
            os.write(ours, keys.encode())
            while expected.encode() not in shown:
                assert time.monotonic() < end, shown[-2000:]
                if select.select([ours], [], [], 1)[0]:
                    shown += os.read(ours, 1 << 16)
                elif again:
                    os.write(ours, keys.encode())

        env = self.environment | self.launch(url, "", ())[1] | {"TERM": "xterm"}
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
        with subprocess.Popen([claude_program()], cwd=self.project, env=env, **streams) as process:
            try:
                type_until("", "Claude")
                yield type_until
            finally:
                process.kill()
                os.close(ours)
                os.close(theirs)


class Codex(Agent):
    name = "codex"

    def launch(self, url, prompt, flags):
        # On the command line, so that config.toml holds only what `journal install` wrote.
        settings = {
            "model_provider": "mock",
            "model_providers.mock.name": "mock",
            "model_providers.mock.base_url": f"{url}/v1",
            "model_providers.mock.env_key": "MOCK_KEY",
            "model_providers.mock.wire_api": "responses",
            "check_for_update_on_startup": False,
            "analytics.enabled": False,
            "features.plugins": False,
            "features.apps": False,
        }
        overrides = [f"--config={key}={json.dumps(value)}" for key, value in settings.items()]
        command = [*npm_program("codex"), "exec", "--skip-git-repo-check", *overrides, *flags]
        return [*command, prompt], {"MOCK_KEY": KEY}
