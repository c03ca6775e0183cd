"""Whatever goes wrong, the answer is clear, nothing is half-saved and the server goes on."""

import json
import os
import sys

import pytest

from mcp_server.tools.inbox import MAX_MESSAGE_BYTES
from tests.support.client import Server, text_of
from tests.support.person import Person, bare_repository, git
from tests.support.requests import create, replace, request

MIB = 1 << 20


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shared")
    remote = bare_repository(folder / "remote.git")
    person = Person(remote, folder / "person")
    for link, target in [("link.md", "README.md"), ("linked", "notes")]:
        blob = person.git("hash-object", "-w", "--stdin", input=target)
        person.git("update-index", "--add", "--cacheinfo", f"120000,{blob},{link}")
    person.git("commit", "-m", "Add symbolic links")
    person.git("push")
    # This outlives a test, so it starts before the fixture that hides the developer's settings.
    env = {name: None for name in os.environ if name.startswith("JOURNAL_")}
    env["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
    with Server("--home", folder / "home", "--remote", remote, env=env) as server:
        yield server, remote, server.head()


@pytest.fixture
def server(shared):
    """Must still answer after the test, on a vault that has not changed."""
    server, remote, base = shared
    yield server
    assert server.head() == git("rev-parse", "HEAD", cwd=remote) == base


@pytest.fixture
def base(shared):
    return shared[2]


def raw_write(arguments, id_last):
    call = {"method": "tools/call", "params": {"name": "vault_write", "arguments": arguments}}
    envelope = {"jsonrpc": "2.0", "id": "raw"}
    return json.dumps(call | envelope if id_last else envelope | call).encode() + b"\n"


def test_annotations_say_which_tool_writes(server):
    hints = {name: tool["annotations"] for name, tool in server.tools().items()}
    assert hints.pop("vault_write") == {
        "readOnlyHint": False,
        "destructiveHint": True,
        "idempotentHint": True,
        "openWorldHint": False,
    }
    assert {"vault_read", "vault_status"} <= set(hints)
    assert all(hint["readOnlyHint"] for hint in hints.values())


def test_unknown_arguments_and_tools_are_refused_by_name(server, base):
    sent = request(base, create())
    for name, arguments in [
        ("vault_write", {**sent, "force": True}),
        ("vault_write", {**sent, "changes": [{**create(), "force": True}]}),
        ("vault_read", {"paths": ["README.md"], "force": True}),
        ("vault_status", {"force": True}),
    ]:
        result = server.call(name, **arguments)
        assert result["isError"]
        assert "force" in text_of(result)
    error = server.reply(server.send("tools/call", {"name": "vault_force"}))["error"]
    assert (error["code"], error["data"]) == (-32602, {"code": "unknown_tool"})
    assert "vault_force" in error["message"]
    assert server.status(sent["request_id"])["status"] == "not_found"


@pytest.mark.parametrize(
    "path",
    ["../up.md", "/root.md", "a\\b.md", ".journal/a.md", "GIT~1/a.md", "aux.md", "메모.txt", ""],
)
def test_a_bad_path_refuses_the_whole_request(path, server, base):
    outcome = server.write(request(base, create(), create(path)))
    assert (outcome["status"], outcome["code"]) == ("rejected", "invalid_path")


@pytest.mark.parametrize(
    "change", [replace("link.md", "x"), create("link.md"), create("linked/a.md")]
)
def test_nothing_is_written_to_or_through_a_symlink(change, server, base):
    outcome = server.write(request(base, create(), change))
    assert outcome["status"] == "rejected"
    assert "symbolic link" in outcome["message"] or "symlink" in outcome["message"]


@pytest.mark.parametrize(("count", "size"), [(1, MIB + 1), (101, 1), (9, MIB)])
def test_a_request_over_a_limit_leaves_no_trace(count, size, server, base):
    sent = request(base, *(create(f"{n}.md", "x" * size) for n in range(count)))
    outcome = server.write(sent)
    assert (outcome["status"], outcome["code"]) == ("rejected", "too_large")
    assert server.status(sent["request_id"])["status"] == "not_found"


@pytest.mark.parametrize("id_last", [False, True])
@pytest.mark.parametrize("fault", ["CP949", "lone surrogate", "oversize", "bad escape"])
@pytest.mark.sampled
def test_an_unusable_message_is_answered_under_its_own_id(fault, id_last, server, base):
    text, said = {
        "CP949": ("한글".encode("cp949"), "not UTF-8"),
        "lone surrogate": (rb"\ud83d", "lone surrogate"),
        "oversize": (b"x" * MAX_MESSAGE_BYTES, "8 MiB"),
        "bad escape": (rb"C:\Users", "valid JSON"),
    }[fault]
    # An argument may be called "id" too.
    arguments = {"id": 0, **request(base, {**create(content="TEXT"), "id": 0})}
    server.send_bytes(raw_write(arguments, id_last).replace(b"TEXT", text))
    assert said in server.reply("raw")["error"]["message"]


def test_malformed_json_gets_a_parse_error(server):
    server.send_bytes(b'{"jsonrpc": "2.0", "method\n')
    assert server.reply(None)["error"]["code"] == -32700


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on a process's files")
@pytest.mark.slow
def test_a_full_disk_saves_nothing_and_the_resend_works(home, remote, person, tmp_path):
    # Python imports this as it starts. The limit is real: the kernel refuses the writes.
    (tmp_path / "sitecustomize.py").write_text(
        f"import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, ({MIB // 2}, {MIB // 2}))\n"
    )
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    limited = {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": "1"}
    flags = "--home", home, "--remote", remote
    sent = request(person.head(), create(), create("긴 글.md", "가나다라\n" * 70_000))
    with Server(*flags, env=limited) as server:
        outcome = server.write(sent)
        assert outcome["status"] == "undetermined"
        assert outcome["code"] in ("disk_full", "journal_unavailable")
        assert "disk" in outcome["message"]
        assert "full" in outcome["message"]
        assert server.head() == person.head() == sent["base_commit"]
    with Server(*flags) as server:
        assert server.status(sent["request_id"])["status"] == "not_found"
        assert person.commits() == [sent["base_commit"]]
        assert server.write(sent)["commit"] == person.head()


@pytest.mark.slow
def test_a_corrupt_journal_is_named_and_left_untouched(home, remote, person, vault):
    first = request(vault.head(), create())
    commit = vault.write(first).commit
    vault.close()
    [file] = (home / "journals").glob("*.db")
    damaged = b"\xa5" * file.stat().st_size
    file.write_bytes(damaged)

    with Server("--home", home, "--remote", remote) as server:
        outcome = server.write(request(commit, create("second.md")))
        assert (outcome["status"], outcome["code"]) == ("undetermined", "journal_corrupt")
        assert file.name in outcome["message"]
        assert (file.read_bytes(), person.head()) == (damaged, commit)

        file.rename(home / "damaged")
        assert server.status(first["request_id"])["commit"] == commit
