"""What the cases work with: scratch repositories, and the servers on them."""

import contextlib
import itertools
import shutil
import subprocess
import sys

from tests.benchmarks.peers import ROOT
from tests.benchmarks.stdio import Client, peak_in
from tests.support.client import COMMAND, text_of
from tests.support.person import git, git_environment
from tests.support.requests import change, request

_BARE_SERVER = """
from mcp.server.mcpserver import MCPServer
server = MCPServer("bare")
@server.tool()
def echo(text: str) -> str:
    return text
server.run()
"""
# `getrusage` will not do, as a child's peak starts at its parent's size.
_WITH_PEAK = """
import atexit, pathlib, runpy
atexit.register(lambda: print(pathlib.Path("/proc/self/status").read_text()))
runpy.run_module("mcp_server", run_name="__main__")
"""
# All else is dropped: settings, tokens, and whatever would keep Python from caching bytecode.
_KEPT = ("PATH", "TMPDIR", "no_proxy", "GIT_")


class Bench:
    def __init__(self, corpus, peers, scratch, scale):
        self.corpus, self.peers = corpus, peers
        self._scratch, self._scale = scratch, scale
        self._numbers = itertools.count()
        self._folders = []
        self._env = {key: val for key, val in git_environment().items() if key.startswith(_KEPT)}
        self._env |= {"LANG": "C.UTF-8", "PYTHONPYCACHEPREFIX": str(scratch / "bytecode")}

    def warm_up(self):
        """Caches the bytecode of what is imported late, which costs time and memory to compile."""
        ((path, text),) = self.corpus.sample(10, 1)
        with self.indexed(10) as ours:
            ours.read(path)
            ours.save(path, f"{text}Warm.\n")
            ours.status()

    def scaled(self, count):
        return max(10, round(count * self._scale))

    def folder(self):
        self._folders.append(self._scratch / str(next(self._numbers)))
        self._folders[-1].mkdir()
        return self._folders[-1]

    def tidy(self):
        while self._folders:
            shutil.rmtree(self._folders.pop())

    def env(self, **variables):
        """With a new, empty HOME."""
        return self._env | {"HOME": str(self.folder())} | variables

    def remote(self, count):
        built = self._scratch / f"{count}.git"
        if not built.exists():
            self.corpus.repository(built, count)
        return shutil.copytree(built, self.folder() / "vault.git")

    def checkout(self, count):
        folder = self.folder()
        git("clone", "--template=", self.remote(count), folder)
        return folder

    def ours(self, remote, *flags, env=None, source=ROOT):
        """Without a `remote`, it is the embedded vault."""
        env = (env or self.env()) | {"PYTHONPATH": str(source)}
        return Ours([*COMMAND, "serve", *(["--remote", remote] if remote else []), *flags], env)

    def python(self, source, env, *arguments):
        """What Python prints, with the product imported from `source`."""
        env = env | {"PYTHONPATH": str(source)}
        command = [sys.executable, "-P", *map(str, arguments)]
        done = subprocess.run(command, env=env, capture_output=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def command(self, env, *arguments):
        """Runs `journal`, which must exit 0."""
        return self.python(ROOT, env, "-m", "mcp_server", *arguments)

    def peak_megabytes(self, env, *arguments):
        """Of a run of `journal`."""
        return peak_in(self.python(ROOT, env, "-c", _WITH_PEAK, *arguments).decode())

    @contextlib.contextmanager
    def indexed(self, count):
        """Our server on a new vault, with its first clone and index behind it."""
        with self.ours(self.remote(count)) as ours:
            ours.search("copy")
            yield ours

    def bare(self):
        return Client([sys.executable, "-c", _BARE_SERVER], self.env())

    def git_server(self, folder):
        return GitServer([*self.peers.git_server(), "--repository", folder], self.env(), folder)

    def mcpvault(self, folder):
        return Client([*self.peers.mcpvault(), folder], self.env())

    def qmd(self, folder):
        """Builds qmd's keyword index, and gives a server on it."""
        command, env = self.peers.qmd(), self.env()
        add = [*command, "collection", "add", folder, "--name", "notes"]
        subprocess.run(add, env=env, cwd=env["HOME"], capture_output=True, check=True)
        return Qmd([*command, "mcp"], env)


class Ours(Client):
    head = None
    """The last commit that the server named."""
    last_id = None

    def read(self, path, **options):
        return self._noting_head(self.text("vault_read", paths=[path], **options))

    def search(self, query, **options):
        """Waits for the index. Fails unless there are hits."""
        while (result := self.call("vault_search", query=query, **options)).get("isError"):
            assert "index_building" in text_of(result), result
        text = self._noting_head(text_of(result))
        assert ".md | " in text, (query, text)

    def send(self, asked):
        return self.call("vault_write", **asked)["structuredContent"]

    def save(self, path, text):
        """Appends the line that `text` has gained, which needs no read first."""
        self.commit(change("append", path, content=text.splitlines(keepends=True)[-1]))

    def commit(self, *changes):
        outcome = self.send(request(self.head, *changes))
        assert outcome["status"] == "committed" and outcome["commit"] != self.head, outcome
        self.head, self.last_id = outcome["commit"], outcome["request_id"]

    def status(self):
        outcome = self.call("vault_status", request_id=self.last_id)["structuredContent"]
        assert outcome["status"] == "committed", outcome

    def overview(self):
        assert self.last_id in str(self.call("vault_status"))

    def history(self, path):
        assert "Test" in self.text("vault_history", path=path)

    def list(self):
        self._noting_head(self.text("vault_list"))

    def _noting_head(self, text):
        assert text.startswith("commit: "), text
        self.head = text.split(maxsplit=2)[1]
        return text


class GitServer(Client):
    def __init__(self, command, env, folder):
        super().__init__(command, env)
        self._folder = folder

    def save(self, path, text):
        """It has no tool that writes a file, so the client does that."""
        (self._folder / path).write_bytes(text.encode())
        self.text("git_add", repo_path=str(self._folder), files=[path])
        self.text("git_commit", repo_path=str(self._folder), message="Test")


class Qmd(Client):
    def search(self, query):
        """Whether there were hits. A `lex` search without reranking loads no model."""
        result = self.call("query", searches=[{"type": "lex", "query": query}], rerank=False)
        assert not result.get("isError"), result
        return bool(result["structuredContent"]["results"])
