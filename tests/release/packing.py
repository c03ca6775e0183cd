"""Writes fixtures, for the scripts that a release runs to make them."""

import json
import shutil
import tempfile
from pathlib import Path

from tests.support.person import git


def pack(stem, hub, home):
    """One zip of the whole home and of the remote."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(home, Path(folder, "home"), ignore=shutil.ignore_patterns("logs"))
        shutil.copytree(hub.repository, Path(folder, "remote.git"))
        git("repack", "-adqn", "--no-write-bitmap-index", cwd=Path(folder, "remote.git"))
        git("prune", cwd=Path(folder, "remote.git"))
        shutil.make_archive(stem, "zip", folder)


def _lines(value, depth):
    """JSON with one line for each item at `depth`."""
    if not depth:
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, list):
        return "[\n" + ",\n".join(_lines(item, depth - 1) for item in value) + "\n]"
    items = (f"{json.dumps(key)}: {_lines(item, depth - 1)}" for key, item in value.items())
    return "{\n" + ",\n".join(items) + "\n}"


def store(file, value, depth):
    text = _lines(value, depth)
    file.write_bytes(f"{text}\n".encode())
