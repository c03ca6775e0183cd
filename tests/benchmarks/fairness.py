"""Busy clients on their own notes: how many calls a save takes, and how evenly they are served."""

import contextlib
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

from tests.benchmarks.rows import Remark
from tests.support.github import GitHubStandIn
from tests.support.requests import change, request

CLIENTS = 8
SAVES = 200


def one_home(bench):
    remote, env = bench.remote(bench.scaled(100)), bench.env()
    yield _busy(bench, "8 busy clients, one home", [env], ["--remote", remote])


def two_homes(bench):
    with GitHubStandIn(bench.folder() / "hub") as hub:
        homes = [bench.env(JOURNAL_TOKEN=hub.write_token) for _ in range(2)]
        flags = ["--remote", hub.url, "--github-api", hub.api]
        yield _busy(bench, "8 busy clients, two homes over HTTP", homes, flags)


def _busy(bench, title, homes, flags):
    """The clients go on until they have made SAVES in all, and the owner's sync has ended."""
    numbers, synced, wanted = itertools.count(), threading.Event(), bench.scaled(SAVES)

    def saves(name, server):
        """How many calls each save took."""
        took = []
        server.list()
        while next(numbers) < wanted or not synced.is_set():
            line = change("append", f"{name}.md", content=f"line {len(took)}", create=True)
            first = outcome = server.send(request(server.head, line))
            took.append(1)
            while outcome["status"] != "committed":
                assert outcome["status"] != "rejected", outcome
                outcome = server.send({"changes_from": first["request_id"]})
                took[-1] += 1
            server.head = outcome["head"]
        lines = server.read(f"{name}.md").count("\nline ")
        assert lines == len(took), (lines, len(took))
        return took

    def owner(*arguments):
        bench.command(homes[0], "sync", *arguments, *flags)

    (folder := bench.folder()).joinpath("first.md").write_text("first", encoding="utf-8")
    owner(folder, "--apply")
    (folder / "second.md").write_text("second", encoding="utf-8")
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(CLIENTS) as pool:
        envs = itertools.islice(itertools.cycle(homes), CLIENTS)
        servers = [stack.enter_context(bench.ours(None, *flags, env=env)) for env in envs]
        running = pool.map(saves, range(CLIENTS), servers)
        try:
            owner()
        finally:
            synced.set()
        took = list(running)
        assert "second" in servers[0].read("second.md")
    counts = sorted(map(len, took))
    most = max(map(max, took))
    return Remark(title, f"at most {most} calls a save; {counts[0]} to {counts[-1]} saves each")
