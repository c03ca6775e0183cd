"""A real Gitea on loopback: a Git host whose behaviour nobody in this project wrote."""

import contextlib
import itertools
import os
import secrets
from pathlib import Path

import httpx

from tests.support.loopback import HOST
from tests.support.service import free_port, program, run, serving

USER = "owner"

_CONFIG = """\
RUN_MODE = prod
; CI containers run as root. This server is on loopback and lives for one test run.
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true

[server]
HTTP_ADDR = {host}
HTTP_PORT = {port}
ROOT_URL = http://{host}:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
GRACEFUL_HAMMER_TIME = 0

[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000

[security]
INSTALL_LOCK = true

[service]
DISABLE_REGISTRATION = true

; Offline mode does not stop the update check.
[cron.update_checker]
ENABLED = false

[oauth2]
ENABLED = false

[actions]
ENABLED = false

[indexer]
ISSUE_INDEXER_TYPE = db

[log]
LEVEL = Warn
"""


class Gitea:
    """Git takes `token` or `read_token` as the password, with any user name."""

    def __init__(self, folder):
        self._folder = Path(folder).absolute()
        self._numbers = itertools.count(1)

    def __enter__(self):
        port = free_port()
        self._origin = f"http://{HOST}:{port}"
        self._folder.mkdir(parents=True, exist_ok=True)
        config = self._folder / "app.ini"
        config.write_text(_CONFIG.format(host=HOST, port=port), encoding="utf-8")
        gitea = [program("gitea"), "--work-path", self._folder, "--config", config]
        options = {"cwd": self._folder, "env": {"PATH": os.environ["PATH"], "HOME": self._folder}}

        def admin(arguments):
            return run(*gitea, "admin", "user", *arguments.split(), "--username", USER, **options)

        def token(name, scopes):
            printed = admin(f"generate-access-token --raw --token-name {name} --scopes {scopes}")
            # Warnings come first, on the same stream.
            return printed.splitlines()[-1]

        run(*gitea, "migrate", **options)
        admin(
            f"create --email {USER}@example.invalid --password {secrets.token_hex(16)} "
            "--must-change-password=false"
        )
        self.token = token("write", "write:repository,write:user")
        self.read_token = token("read", "read:repository")
        self._running = contextlib.ExitStack()
        log = self._folder / "gitea.log"
        self._running.enter_context(serving([*gitea, "web"], port, log, **options))
        return self

    def __exit__(self, *exception):
        self._running.close()

    def new_repository(self, empty=False):
        """Create a private repository, with README.md on `main` unless empty; return its URL."""
        reply = httpx.post(
            f"{self._origin}/api/v1/user/repos",
            json={
                "name": f"vault-{next(self._numbers)}",
                "private": True,
                "default_branch": "main",
                "auto_init": not empty,
                "readme": "Default",
            },
            headers={"Authorization": f"token {self.token}"},
            timeout=60,
            trust_env=False,
        )
        return reply.raise_for_status().json()["clone_url"]

    def authenticated(self, url):
        return url.replace("://", f"://{USER}:{self.token}@", 1)
