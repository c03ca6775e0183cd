"""Windows can neither delete nor replace a file that another process has open."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from projector.git.repack import MERGE_AT
from tests.support.client import Server
from tests.support.requests import create, request, save
from tests.windows.witness import commits, notes, succeed

WRITERS = 3


def test_processes_share_an_embedded_vault_through_compaction(home):
    def write(server, name):
        saved = {}
        for path in (f"{name}/{n}.md" for n in range(MERGE_AT)):
            outcome = {"status": "conflict"}
            while outcome["status"] == "conflict":
                outcome = server.write(request(server.head(), create(path, path)))
            assert outcome["status"] == "committed", outcome
            assert path in server.text("vault_search", query=path)
            saved[path] = outcome["commit"]
        return saved

    with ExitStack() as stack, ThreadPoolExecutor(WRITERS) as pool:
        servers = list(pool.map(stack.enter_context, [Server() for _ in range(WRITERS)]))
        saved = {p: c for part in pool.map(write, servers, range(WRITERS)) for p, c in part.items()}

    assert notes(home) == {path: path for path in saved}
    assert sorted(commits(home)[:-1]) == sorted(saved.values())
    for repository in (home / "vault.git", *home.glob("cache/*/mirror.git")):
        assert len(list(repository.glob("objects/pack/*.pack"))) < 2 * MERGE_AT
    succeed("verify")


def test_merged_packs_are_deleted_though_their_reader_stays_open(home, vaults):
    writer, reader = vaults(), vaults()
    held = False
    for n in range(MERGE_AT + 4):
        assert save(writer, create(f"{n}.md")).status == "committed"
        markers = list(home.glob("cache/*/mirror.git/objects/pack/*.merged"))
        held |= bool(markers)
        assert reader.read([f"{n}.md"]).notes[0].content == "text\n"
    assert held
    assert not markers
