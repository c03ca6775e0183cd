"""The real Codex and Claude Code CLIs, set up by `journal install` alone, and MCP Inspector."""

import json
import re
import secrets

import pytest

from mcp_server.tools.instructions import INSTRUCTIONS
from tests.support.agents import Account, ClaudeCode, Codex, npm_program
from tests.support.client import COMMAND, Server, text_of
from tests.support.mock_model import Call, MockModel, offered_tools, strings
from tests.support.replies import frames
from tests.support.requests import create, request

pytestmark = pytest.mark.slow

READ = Call("vault_read", {"paths": ["README.md"]})
CLIENT_NAMES = {Codex: "codex-mcp-client", ClaudeCode: "claude-code"}


@pytest.fixture
def installed(tmp_path, remote):
    """Registers a client for a user of its own, so that two clients share only the remote."""

    def install(client, *flags):
        agent = client(tmp_path / f"{client.name} user")
        agent.install("--remote", remote, *flags)
        return agent

    return install


@pytest.fixture
def catalog(home, remote):
    with Server("--home", home, "--remote", remote) as server:
        return server.tools()


def commit_in(reply):
    return re.search(r"^commit: ([0-9a-f]{40})$", reply, re.M)[1]


def write_on_what_was_read(*changes):
    return lambda results: Call("vault_write", request(commit_in(results[-1]), *changes))


def read_the_hit(results):
    [path] = set(re.findall(r"회의/\w+\.md", results[-1]))
    return Call("vault_read", {"paths": [path], "commit": commit_in(results[-1])})


@pytest.mark.parametrize(("writer", "reader"), [(Codex, ClaudeCode), (ClaudeCode, Codex)])
def test_what_one_client_saves_the_other_finds(writer, reader, installed, person):
    base, marker = person.head(), secrets.token_hex(16)
    path = f"회의/{secrets.token_hex(4)}.md"
    body = f"# Launch phrase\n\n암호는 {marker} 이다. 🚀\n"

    saving = installed(writer).converse(READ, write_on_what_was_read(create(path, body)))
    saved, *earlier = person.commits()
    assert earlier == [base], saving.results
    assert "committed" in saving.results[-1]
    assert saved in saving.results[-1]
    assert person.read(path) == body.encode()
    trailer = person.git("log", "-1", "--format=%(trailers:key=Client,valueonly)")
    assert re.fullmatch(rf"{CLIENT_NAMES[writer]} \d\S+", trailer)

    search = Call("vault_search", {"query": "launch phrase"})
    finding = installed(reader).converse(search, read_the_hit)
    for secret in (marker, path, saved):
        assert secret not in strings(finding.requests[0])
    found, read = finding.results
    assert commit_in(found) == commit_in(read) == saved
    assert body in frames(read)


@pytest.mark.parametrize("client", [Codex, ClaudeCode])
def test_a_read_only_registration_cannot_write(client, installed, person):
    base = person.head()
    model = installed(client, "--read-only").converse(READ, write_on_what_was_read(create()))

    read, refused = model.results
    assert commit_in(read) == base
    assert re.search("No such tool|is not a function|unsupported call", refused), refused
    assert person.commits() == [base]


def test_claude_code_shows_schemas_and_instructions_despite_tool_search(installed, catalog):
    # Claude Code waits about five seconds for a server, which a loaded machine can exceed.
    variables = {"ENABLE_TOOL_SEARCH": "true", "MCP_CONNECT_TIMEOUT_MS": "60000"}
    [first] = installed(ClaudeCode).converse(env=variables).requests

    offered = offered_tools(first)
    assert "ToolSearch" in offered
    assert "mcp__vault__vault_search" in offered, "Claude Code did not wait for the server."
    for name, tool in catalog.items():
        assert offered[f"mcp__vault__{name}"]["input_schema"] == tool["inputSchema"]
        assert offered[f"mcp__vault__{name}"]["description"] == tool["description"]
    assert INSTRUCTIONS.strip() in strings(first)


def test_codex_tells_its_default_model_when_to_use_the_vault(installed):
    [first] = installed(Codex).converse().requests
    assert INSTRUCTIONS.strip() in strings(first)
    assert any(name.endswith("vault_search") for name in offered_tools(first))


@pytest.mark.parametrize("era", ["legacy", "modern"])
def test_inspector_lists_and_calls_the_tools(era, tmp_path, home, remote, person, catalog):
    account = Account(tmp_path / "inspector")
    server = [*COMMAND, "serve", "--home", home, "--remote", remote]

    def inspect(*flags):
        command = [*npm_program("mcp-inspector"), "--cli", *server, "--", "--protocol-era", era]
        return json.loads(account.run(*command, "--method", *flags))

    def call(name, arguments):
        pairs = [
            f"--tool-arg={key}={value if isinstance(value, str) else json.dumps(value)}"
            for key, value in arguments.items()
        ]
        return inspect("tools/call", "--tool-name", name, *pairs)

    listed = inspect("tools/list", "--strict")["tools"]
    assert {tool["name"]: tool["inputSchema"] for tool in listed} == {
        name: tool["inputSchema"] for name, tool in catalog.items()
    }

    saved = call("vault_write", request(person.head(), create("회의.md", "안녕\n")))
    assert saved["structuredContent"]["status"] == "committed"
    read = text_of(call("vault_read", {"paths": ["회의.md"]}))
    assert commit_in(read) == saved["structuredContent"]["commit"] == person.head()
    assert "안녕\n" in frames(read)


@pytest.mark.parametrize("model", [[], ["-m", "mock-model"]], ids=["default", "unknown"])
def test_a_long_note_reaches_codex_whole_over_its_pages(installed, person, model):
    text = "".join(f'{number}번째 줄: "다람쥐" 헌 쳇바퀴에 타고파\n' for number in range(1200))
    person.commit({"long.md": text})

    def next_page(results):
        cursor = re.search(r'cursor="(.*)"', results[-1]) if results else None
        more = {"cursor": cursor[1]} if cursor else {}
        return Call("vault_read", {"paths": ["long.md"], **more}) if more or not results else "Done"

    def seen(*flags):
        results = installed(Codex, *flags).converse(*[next_page] * 12, flags=model).results
        return "".join(frame for result in results for frame in frames(result))

    assert seen() == text
    assert seen("--reply-limit", 100_000) != text, "Codex no longer cuts a long reply."


def test_codex_gets_the_standing_context_once_it_trusts_the_hook(installed, person):
    text = "\n".join(f"{number}. 나는 하늘이다" for number in range(600))
    person.commit({"identity.md": text})
    codex = installed(Codex, "--context")
    (codex.home / ".vault-journal").mkdir(exist_ok=True)
    (codex.home / ".vault-journal" / "config.toml").write_text("context.notes = ['identity.md']")
    assert text not in strings(codex.converse().requests[0])
    [trusting] = codex.converse(flags=["--dangerously-bypass-hook-trust"]).requests
    assert strings(trusting).count(text) == 1


def test_codex_reads_the_block_in_an_override(installed):
    codex = installed(Codex)
    (codex.project / "AGENTS.override.md").write_text("# Mine\n")
    codex.install("--project", codex.project)
    assert "vault-journal:end" in strings(codex.converse().requests[0])


def test_at_in_claude_code_offers_the_last_of_5000_notes_and_attaches_it(installed, person, remote):
    before = {f"notes/{'일지' * 8} {number}.md": "" for number in range(5000)}
    person.commit(before | {"회의/a b.md": "암호는 키위-41 이다.\n"})
    claude = installed(ClaudeCode)
    claude.run(*COMMAND, "list", "--remote", remote)
    with MockModel() as model, claude.terminal(model.url) as type_until:
        # Ctrl+U clears the line, so this can be typed again until the server has connected.
        type_until("\x15@회의", "note:///", again=True)
        type_until("\t", "b.md")
        type_until(" hi", "hi")
        type_until("\r", "Done.")
    assert any("키위-41" in strings(request) for request in model.requests)
