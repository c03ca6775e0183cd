import importlib
import os
import pkgutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import projector
from mcp_server import open_vault
from tests.support.github import GitHubStandIn
from tests.support.person import Person, bare_repository
from tests.support.strict import sitecustomize as strict

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure(config):
    """Our code's deprecations are errors, in this process and in those that it starts."""
    # A module that is first imported under freezegun gets its stand-in for `datetime` for good.
    for module in pkgutil.walk_packages(projector.__path__, "projector."):
        importlib.import_module(module.name)
    for category in strict.CATEGORIES:
        config.addinivalue_line("filterwarnings", f"error::{category.__name__}:{strict.OURS}")
    folders = [str(Path(strict.__file__).parent), os.environ.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, folders))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Of a `sampled` test, only the first case that is not slow anyway stays in the quick suite."""
    met = set()
    for item in items:
        apart = item.get_closest_marker("slow") or item.get_closest_marker("github")
        if item.get_closest_marker("sampled") and not apart:
            if item.function in met:
                item.add_marker(pytest.mark.slow)
            met.add(item.function)


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    """No test, nor any process of one, sees the developer's settings, clients or keyring."""
    for name in [name for name in os.environ if name.startswith("JOURNAL_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("JOURNAL_HOME", str(tmp_path / "default home"))
    monkeypatch.setattr("projector.plumbing.clock.LAG_PAUSES", (0, 0, 0))
    monkeypatch.setattr("projector.remotes.github.PACE", ())
    monkeypatch.setattr("projector.remotes.github.PUSHES_A_MINUTE", None)
    monkeypatch.setattr("projector.plumbing.files.RENAME_PAUSE", 0)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "user"))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")


@pytest.fixture
def home(tmp_path):
    return tmp_path / "my home"


@pytest.fixture
def remote(tmp_path):
    """A bare repository with one commit, which holds README.md."""
    return bare_repository(tmp_path / "remote.git")


@pytest.fixture
def person(remote, tmp_path):
    return Person(remote, tmp_path / "person")


@pytest.fixture
def vaults(home):
    """Opens vaults, by default on `home`, and closes them afterwards."""
    opened = []

    def open_one(**settings):
        opened.append(open_vault(**{"home": home, **settings}))
        return opened[-1]

    yield open_one
    for vault in opened:
        vault.close()


@pytest.fixture
def vault(vaults, remote):
    return vaults(remote=remote)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The GitHub stand-in, with its write token in JOURNAL_TOKEN."""
    with GitHubStandIn(tmp_path / "hub") as stand_in:
        monkeypatch.setenv("JOURNAL_TOKEN", stand_in.write_token)
        yield stand_in
