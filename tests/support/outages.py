"""Writes that meet an outage of the GitHub stand-in. Import the fixtures by assignment."""

import shutil

import pytest

from tests.support.person import Person
from tests.support.requests import change, offline, request, said, save


@pytest.fixture
def vault(vaults, hub, monkeypatch):
    monkeypatch.setattr("projector.plumbing.clock.Clock.sleep", lambda *_: None)
    return vaults(remote=hub.url, github_api=hub.api)


@pytest.fixture
def person(hub, tmp_path):
    return Person(hub.repository, tmp_path / "person")


def append(text):
    return change("append", "README.md", content=f"{text}\n")


def in_doubt(vault, hub, request_id, fault="bad_gateway"):
    hub.inject(fault, *["bad_gateway"] * 3)
    outcome = save(vault, append(request_id), request_id=request_id)
    assert said(outcome) == ("undetermined", "in_doubt")


def queue(vault, **changes):
    base = vault.head()
    with offline(vault):
        for request_id, each in changes.items():
            vault.write(request(base, each, request_id=request_id))


def rewind(vault, person, home, to):
    """Rewrites the branch, and leaves no cache to show what it held."""
    vault.close()
    shutil.rmtree(home / "cache")
    person.force_push(to)


def unsaved(vault):
    return [row.request_id for row in vault.overview().requests if row.unsaved]
