"""A first download shows that it is moving, and is not given up while it does."""

import random
import sys
import threading
from concurrent.futures import Future

import pytest

from projector.git.arriving_pack import ArrivingPack
from tests.support.client import Server
from tests.support.commands import run
from tests.support.person import Person

pytestmark = pytest.mark.slow

EAGER = (
    "import mcp_server.tools.progress as p; p.EVERY_SECONDS = 0;"
    "import projector.plumbing.progress as p; p.QUICK_SECONDS = 0;"
    "from mcp_server.cli import main; main()"
)


@pytest.fixture
def photos(hub, tmp_path, monkeypatch):
    monkeypatch.setattr("projector.plumbing.progress.QUICK_SECONDS", 0)
    files = {f"{n}.jpg": random.Random(n).randbytes(100_000) for n in range(5)}
    Person(hub.repository, tmp_path / "person").commit(files)
    return hub


def test_a_command_shows_it(photos, home, monkeypatch):
    monkeypatch.setattr("mcp_server.cli.progress._QUIET_SECONDS", 0)
    result = run("read", "README.md", "--home", home, "--remote", photos.url)
    assert (result.exit_code, "Receiving objects: " in result.stderr) == (0, True)


def test_a_quick_one_is_not_shown_however_long_the_command_has_run(hub, home, monkeypatch):
    monkeypatch.setattr("mcp_server.cli.progress._QUIET_SECONDS", 0)
    result = run("read", "README.md", "--home", home, "--remote", hub.url)
    assert (result.exit_code, "Receiving objects: " in result.stderr) == (0, False)


def test_a_client_that_asks_is_told(photos, home):
    flags = ["--home", home, "--remote", photos.url]
    call = {"name": "vault_list", "arguments": {}, "_meta": {"progressToken": "t"}}
    command, env = [sys.executable, "-c", EAGER, "serve"], {"JOURNAL_TOKEN": photos.write_token}
    with Server(*flags, command=command, env=env) as server:
        assert not server.result(server.send("tools/call", call)).get("isError")
        told = [message["params"] for message in server.notifications]
    assert [each["progress"] for each in told] == list(range(1, len(told) + 1))
    assert told[0]["message"].startswith("Receiving objects: ")


@pytest.fixture
def time_is_up_midway(monkeypatch):
    """The time for a whole fetch runs out just after its first objects have come."""
    begun, write, result = threading.Event(), ArrivingPack.write, Future.result

    def writing(pack, data):
        written = write(pack, data)
        if len(data) > 1_000:
            begun.set()
        return written

    def timed(future, timeout=None):
        answer = result(future)
        if timeout and begun.is_set():
            raise TimeoutError
        return answer

    monkeypatch.setattr(ArrivingPack, "write", writing)
    monkeypatch.setattr(Future, "result", timed)


@pytest.mark.parametrize(("wait", "given_up"), [(None, False), (3, True)])
def test_the_standing_context_waits_for_it_unless_told_how_long(
    vaults, photos, time_is_up_midway, wait, given_up
):
    context = vaults(remote=photos.url).context(notes=["README.md"], wait=wait)
    assert ("was unreachable" in context.text) == given_up
