"""The handshake, the official client and the launch's permissions."""

import json
import os
import sys
import threading
from subprocess import PIPE, Popen

import anyio
import pytest
from mcp import Client, StdioServerParameters
from mcp.types import Implementation

from tests.support.client import COMMAND, DEADLINE, Server, environment, text_of
from tests.support.requests import create, request

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_the_official_client_saves_a_note_under_its_name(mode, version, home, remote, person):
    launch = StdioServerParameters(
        command=COMMAND[0],
        args=[*COMMAND[1:], "serve", "--home", str(home), "--remote", str(remote)],
        env=environment(),
    )
    sent = request(person.head(), create("인사.md", "안녕하세요\n"))

    async def save():
        name = Implementation(name="desk-assistant", version="3.1")
        with anyio.fail_after(DEADLINE):
            async with Client(launch, mode=mode, client_info=name) as client:
                assert client.protocol_version == version
                assert "vault_write" in [tool.name for tool in (await client.list_tools()).tools]
                return (await client.call_tool("vault_write", sent)).structured_content

    assert anyio.run(save)["commit"] == person.head()
    assert person.git("log", "-1", "--format=%(trailers)").splitlines() == [
        f"Request-Id: {sent['request_id']}",
        "Client: desk-assistant 3.1",
    ]


@pytest.mark.parametrize(
    "kind", [pytest.param("embedded", marks=pytest.mark.slow), "silent remote"]
)
def test_the_handshake_touches_no_disk_network_or_heavy_library(kind, hub, home):
    hub.silent = True
    flags = () if kind == "embedded" else ("--remote", hub.url, "--github-api", hub.api)
    with Server("--home", home, *flags, env={"PYTHONPROFILEIMPORTTIME": "1"}) as server:
        assert "vault_write" in server.tools()
        server.close()
        lines = server.stderr.splitlines()
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}
    assert "mcp" in imported
    assert not imported & {"sqlalchemy", "dulwich", "httpx", "alembic"}
    assert not home.exists()
    assert hub.requests == []


def test_a_read_only_launch_neither_lists_nor_accepts_a_write(home, remote, person):
    with Server("--home", home, "--remote", remote, "--read-only") as server:
        assert "vault_write" not in server.tools()
        sent = request(server.head(), create())
        refused = server.call("vault_write", **sent)
        assert refused["isError"]
        assert "read-only" in text_of(refused)
        assert server.status(sent["request_id"])["status"] == "not_found"
    assert person.head() == sent["base_commit"]


def test_writable_and_protect_bound_what_is_written(home, remote, person):
    limits = "--writable", "inbox/*", "--writable", "일지/*", "--protect", "inbox/rules/*"
    with Server("--home", home, "--remote", remote, *limits) as server:
        assert "inbox/rules/*" in server.tools()["vault_write"]["description"]
        base = server.head()
        for path, code in [
            ("elsewhere.md", "not_writable"),
            ("inbox/rules/tone.md", "protected"),
            ("inbox/RULES/tone.md", "protected"),
        ]:
            outcome = server.write(request(base, create("inbox/fine.md"), create(path)))
            assert (outcome["status"], outcome["code"]) == ("rejected", code)
        saved = server.write(request(base, create("inbox/fine.md"), create("일지/오늘.md")))
    assert person.commits() == [saved["commit"], base]


def test_a_client_that_sends_much_before_it_reads_gets_every_reply_and_nothing_else(home):
    noisy = """
import runpy
from mcp_server.tools import server
catalog = server.catalog
server.catalog = lambda settings: print("stray", flush=True) or catalog(settings)
runpy.run_module("mcp_server", run_name="__main__")
"""
    name = {"name": "test-client", "version": "1.0"}
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": name}
    # Far more than a pipe holds, each way.
    calls = [("initialize", hello), *[("tools/list", {"cursor": "x" * 20_000})] * 100]
    command = [sys.executable, "-c", noisy, "serve", "--home", home]
    with (
        (home.parent / "stderr").open("w+b") as stderr,
        Popen(command, stdin=PIPE, stdout=PIPE, stderr=stderr) as process,
    ):
        watchdog = threading.Timer(DEADLINE, process.kill)
        watchdog.daemon = True
        watchdog.start()
        for number, (method, params) in enumerate(calls):
            message = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            process.stdin.write(json.dumps(message).encode() + b"\n")
        process.stdin.flush()
        replies = [json.loads(process.stdout.readline()) for _ in calls]
        watchdog.cancel()
    assert sorted(reply["id"] for reply in replies if "result" in reply) == list(range(len(calls)))
    assert b"stray" in (home.parent / "stderr").read_bytes()


def test_a_first_write_runs_to_its_end_though_the_client_hangs_up(home, remote, person):
    sent = request(person.head(), create("a.md"))
    with Server("--home", home, "--remote", remote) as server:
        server.begin("vault_write", **sent)
        server.result(server.send("ping"))
        server.process.stdin.close()
        assert server.process.wait(DEADLINE) == 0
    assert person.head() != sent["base_commit"]


def test_the_server_starts_with_an_empty_environment(home, remote):
    empty = dict.fromkeys(os.environ.keys() - {"PYTHON_KEYRING_BACKEND"})
    with Server("--home", home, "--remote", remote, env=empty) as server:
        assert server.write(request(server.head(), create("회의.md")))["status"] == "committed"
