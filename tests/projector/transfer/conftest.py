import pytest

from tests.support.commands import run, run_json
from tests.support.requests import create, save

PLAN = "# 계획\n\none\ntwo\nthree\nfour\nfive\n"


class Copy:
    """An export, and the commands that its owner runs."""

    def __init__(self, folder, flags):
        self.folder, self.flags = folder, flags

    def put(self, path, content):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_bytes(content.encode() if isinstance(content, str) else content)

    def get(self, path):
        return (self.folder / path).read_bytes().decode()

    def change(self, path, old, new):
        assert old in self.get(path)
        self.put(path, self.get(path).replace(old, new))

    def files(self):
        found = (file for file in self.folder.rglob("*") if file.is_file())
        return {file.relative_to(self.folder).as_posix(): file.read_bytes() for file in found}

    def checkin(self, *flags):
        return run_json("checkin", self.folder, *flags, *self.flags)

    def refresh(self, *flags):
        return run_json("export", self.folder, "--refresh", *flags, *self.flags)

    def sync(self, *flags):
        return run_json("sync", *flags, *self.flags)

    def visible(self):
        return {path: data for path, data in self.files().items() if "/." not in f"/{path}"}

    def run(self, *arguments):
        return run(*arguments, *self.flags)


@pytest.fixture
def copy(vault, home, remote, tmp_path):
    save(vault, create("plan.md", PLAN), create("a/other.md", "See [[plan]].\n"))
    vault.export(tmp_path / "my copy")
    return Copy(tmp_path / "my copy", ["--home", home, "--remote", remote])


@pytest.fixture
def own(home, remote, tmp_path):
    """A folder that the owner had before the vault."""
    (tmp_path / "내 노트").mkdir()
    return Copy(tmp_path / "내 노트", ["--home", home, "--remote", remote])


@pytest.fixture
def synced(own):
    own.put("plan.md", PLAN)
    own.put("a/other.md", "See [[plan]].\n")
    own.put("a/그림.png", b"\0picture")
    assert own.sync(own.folder, "--apply")[0] == 0
    return own
