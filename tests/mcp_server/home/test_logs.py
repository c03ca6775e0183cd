import logging
import subprocess
import sys
from pathlib import Path

import pytest

from mcp_server.home import logs
from tests.support.client import Server
from tests.support.commands import run

log = logging.getLogger("mcp_server.test")
WRITER = """
import logging, pathlib, sys
from mcp_server.home import logs
logs.MAX_BYTES = 6000
logs.start_logging(pathlib.Path(sys.argv[1]))
for n in range(100):
    logging.getLogger("journal").info("%s-%d", sys.argv[2], n)
"""


def logged(home):
    return "".join(file.read_text("utf-8") for file in home.glob("logs/*.log"))


def test_an_exception_is_logged_without_its_text(home):
    logs.start_logging(home)
    log.error("Failed", exc_info=ValueError("private"))
    assert "ValueError" in logged(home)
    assert "private" not in logged(home)


def test_old_files_are_bounded_and_survive_a_log_that_cannot_move(home, monkeypatch):
    monkeypatch.setattr(logs, "MAX_BYTES", 1)
    logs.start_logging(home)
    for n in range(6):
        log.info("old-%d", n)
    assert logged(home).count("old-") == logs.OLD_FILES
    replace = Path.replace

    def held_open(path, target):  # As on Windows, while a viewer has the file.
        if path.name == "journal.log":
            raise PermissionError
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", held_open)
    for _ in range(4):
        log.info("new")
    assert logged(home).count("old-") == logs.OLD_FILES


@pytest.mark.slow
def test_processes_rotate_one_log_without_losing_a_line(home):
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, home, name]) for name in "abcd"]
    assert [writer.wait() for writer in writers] == [0] * 4
    assert (home / "logs/journal.2.log").exists()
    lines = sorted(line.split()[-1] for line in logged(home).splitlines())
    assert lines == sorted(f"{name}-{n}" for name in "abcd" for n in range(100))


@pytest.mark.slow
def test_a_server_logs_no_token_query_or_note_text(home, hub):
    run("init", hub.url, "--github-api", hub.api, "--home", home)
    with Server("--home", home) as server:
        change = {"op": "create", "path": "a.md", "content": "private"}
        request = {"request_id": "r-1", "reason": "private", "changes": [change]}
        server.write(request | {"base_commit": server.head()})
        server.call("vault_search", query="private")
        server.call("vault_write", **request, private="private")
        server.call("vault_search", query="private", limit=0)
    assert "r-1" in logged(home)
    assert "vault_search failed" in logged(home)
    assert "private" not in logged(home)
    assert hub.write_token not in logged(home)
