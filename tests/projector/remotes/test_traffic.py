"""How many commits go to a host, by which way, and in what form."""

import random
import re
from datetime import UTC, datetime

import pytest
from freezegun import freeze_time

from projector.plumbing.clock import Clock
from tests.support import smart_http
from tests.support.person import git
from tests.support.requests import create, save

pytestmark = pytest.mark.slow


def notes(folder, count):
    folder.mkdir()
    for number in range(count):
        (folder / f"{number}.md").write_bytes(b"%d\n" % number)
    return folder


def mutations(hub):
    return sum("mutation" in document for document in hub.documents)


def test_a_large_import_is_a_few_pushes(github, hub, tmp_path):
    assert github.import_folder(notes(tmp_path / "notes", 1_200), apply=True).imported == 1_200
    assert (len(hub.pushes), mutations(hub)) == (2, 0)
    assert not github.verify().faults


def test_a_large_commit_that_may_not_be_pushed_goes_by_the_api(github, hub, tmp_path, monkeypatch):
    run_backend = smart_http.run_backend

    def signed_only(repository, route, request):
        git(
            "config",
            "receive.hideRefs",
            "refs/heads/main" * bool(request.body) or "refs/none",
            cwd=repository,
        )
        return run_backend(repository, route, request)

    monkeypatch.setattr(smart_http, "run_backend", signed_only)
    assert github.import_folder(notes(tmp_path / "notes", 150), apply=True).imported == 150
    assert (len(hub.pushes), mutations(hub)) == (1, 1)


def test_bulk_work_moves_the_branch_six_times_a_minute(vaults, hub, tmp_path, monkeypatch):
    monkeypatch.setattr("projector.remotes.github.PUSHES_A_MINUTE", 6)
    monkeypatch.setattr("projector.corrections.proposal.MAX_PROPOSED_CHANGES", 1)
    vault, seconds = vaults(remote=hub.url, github_api=hub.api), []

    def progress(label, done, total):
        if label == "Importing" and done:
            seconds.append((datetime.now(UTC) - start).seconds)

    with freeze_time() as time:
        monkeypatch.setattr(Clock, "sleep", lambda _, seconds: time.tick(seconds))
        start = datetime.now(UTC)
        save(vault, create("a.md"))  # Another writer's commit does not hold the command up.
        vault.import_folder(notes(tmp_path / "notes", 13), apply=True, progress=progress)
    assert seconds == [0] * 6 + [60] * 6 + [120]


@pytest.mark.parametrize("offer", [b"ofs-delta", b"x-unknown"])
def test_a_delta_names_its_base_as_the_host_allows(vaults, hub, monkeypatch, offer):
    run_backend, packs = smart_http.run_backend, []

    def offering(repository, route, request):
        response = run_backend(repository, route, request)
        if route.endswith(smart_http.PUSH):
            response.body = re.sub(b"ofs-delta", offer, response.body)
            packs.append(request.body)
        return response

    monkeypatch.setattr(smart_http, "run_backend", offering)
    text = random.Random(0).randbytes(20_000).hex()
    outcome = save(vaults(remote=hub.url), create("a.md", text), create("b.md", f"{text}!"))
    assert outcome.status == "committed"
    assert hub.pushes[0] < 30_000
    base = bytes.fromhex(git("rev-parse", "main:a.md", cwd=hub.repository))
    assert (base in packs[-1].replace(b"a.md\0" + base, b"")) == (offer != b"ofs-delta")
