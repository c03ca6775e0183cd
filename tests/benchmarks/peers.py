"""Installs the peers from their packages, at pinned versions, when a row first needs them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

PINS = {"mcp-server-git": "2026.10.19", "@bitbonsai/mcpvault": "0.16.0", "@tobilu/qmd": "2.8.3"}
NODE = 22
RELEASE = "c74d7c2"
ROOT = Path(__file__).absolute().parents[2]


class NotMeasured(Exception):
    """A row cannot be measured here; the message says why."""


class Peers:
    """Each method gives the command that starts a peer."""

    def __init__(self, folder):
        self._folder = folder.resolve()
        self._failures = {}
        self.versions = {}
        """Of what has been used."""

    def git_server(self):
        name = "mcp-server-git"
        folder = self._folder / name
        python = folder / "bin" / "python"
        steps = (
            [sys.executable, "-m", "venv", folder],
            [python, "-m", "pip", "install", f"{name}=={PINS[name]}"],
        )
        self._install(name, PINS[name], folder, steps)
        return [python, "-m", "mcp_server_git"]

    def mcpvault(self):
        return self._npm("@bitbonsai/mcpvault", "dist/server.js")

    def qmd(self):
        return self._npm("@tobilu/qmd", "dist/cli/qmd.js", native="better-sqlite3")

    def release(self):
        """The folder with the source of the first release, from this repository's history."""
        folder, archive = self._folder / "release", self._folder / "release.zip"
        steps = (
            ["git", "-C", ROOT, "archive", "--output", archive, RELEASE],
            [sys.executable, "-m", "zipfile", "--extract", archive, folder],
            ["cp", "-r", folder / "migrations", folder / "journal"],
        )
        self._install("release", RELEASE, folder, steps)
        return folder

    def _node(self):
        folder = self._folder / "node"
        create = ["micromamba", "create", "--yes", "--prefix", folder, "--override-channels"]
        self._install("node", NODE, folder, [[*create, "-c", "conda-forge", f"nodejs={NODE}"]])
        printed = subprocess.check_output([folder / "bin" / "node", "--version"], text=True)
        self.versions["node"] = printed.strip().removeprefix("v")
        return folder

    def _npm(self, name, script, native=None):
        node, folder = self._node(), self._folder / name.partition("/")[2]
        npm = [node / "bin" / "npm", "--prefix", folder, "--no-audit", "--no-fund"]
        # Without install scripts, nothing fetches a model's runtime.
        steps = [[*npm, "install", "--ignore-scripts", f"{name}@{PINS[name]}"]]
        if native:
            steps.append([*npm, "rebuild", "--build-from-source", native])
        path = f"{node / 'bin'}{os.pathsep}{os.environ['PATH']}"
        self._install(name, PINS[name], folder, steps, PATH=path, npm_config_nodedir=str(node))
        return [node / "bin" / "node", folder / "node_modules" / name / script]

    def _install(self, name, version, folder, steps, **variables):
        done = folder / f"installed-{version}"
        if not done.exists() and name not in self._failures:
            print(f"Installing {name} {version}", file=sys.stderr, flush=True)
            shutil.rmtree(folder, ignore_errors=True)
            self._folder.mkdir(parents=True, exist_ok=True)
            try:
                for step in steps:
                    env = os.environ | variables
                    subprocess.run(step, env=env, capture_output=True, text=True, check=True)
                done.touch()
            except (OSError, subprocess.CalledProcessError) as error:
                self._failures[name] = getattr(error, "stderr", str(error)).strip()[-300:]
        if name in self._failures:
            raise NotMeasured(f"{name} could not be installed: {self._failures[name]}")
        self.versions[name] = str(version)
