"""What only Windows can show. Wine has no `git`, so dulwich is the witness here."""

import json
import locale
import os
import sys
from types import SimpleNamespace

import pytest

from tests.support.github import GitHubStandIn
from tests.windows.with_hub import VARIABLE

collect_ignore_glob = [] if sys.platform == "win32" else ["test_*.py"]


@pytest.fixture(autouse=True)
def _legacy_encoding(monkeypatch):
    """Processes get the system's code page, which must be the one that the run was set up for."""
    monkeypatch.setenv("PYTHONUTF8", "0")
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    if expected := os.environ.get("EXPECTED_CODE_PAGE"):
        assert locale.getencoding() == expected


@pytest.fixture
def home(tmp_path, monkeypatch):
    home = tmp_path / "홍 길동" / "my home"
    monkeypatch.setenv("JOURNAL_HOME", str(home))
    return home


@pytest.fixture
def github(tmp_path):
    """The stand-in's address and tokens. One that is served from outside is shared by the tests."""
    if served := os.environ.get(VARIABLE):
        yield SimpleNamespace(**json.loads(served))
    else:
        with GitHubStandIn(tmp_path / "hub") as stand_in:
            yield stand_in
