import pytest

from projector.plumbing.clock import Clock


@pytest.fixture
def pauses(monkeypatch):
    """The pauses that writes have taken. Each moves the clock on instead of waiting."""
    taken = []
    monotonic = Clock.monotonic
    monkeypatch.setattr(Clock, "sleep", lambda _, seconds: taken.append(seconds))
    monkeypatch.setattr(Clock, "monotonic", lambda clock: monotonic(clock) + sum(taken))
    return taken


@pytest.fixture
def github(vaults, hub, pauses):
    return vaults(remote=hub.url, github_api=hub.api)
