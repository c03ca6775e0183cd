import shutil

import pytest

from tests.support.commands import run_json
from tests.support.requests import create, save
from tests.windows.witness import commits, notes

NOTES = {"회의 기록/하나.md": "첫째\r\n", "둘.md": "둘째\n"}


def succeed(*arguments):
    """In this process, so that a handle which a command leaves open gets in the next one's way."""
    code, printed = run_json(*arguments)
    assert code == 0, printed
    return printed


@pytest.fixture(autouse=True)
def filled(vaults):
    vault = vaults()
    for path, content in NOTES.items():
        assert save(vault, create(path, content)).status == "committed"
    vault.close()
    return vault


def test_a_backup_made_beside_an_open_vault_restores(filled, home, tmp_path):
    filled.read(list(NOTES))
    file, other = tmp_path / "내 백업.zip", tmp_path / "새 집"
    succeed("backup", file)
    succeed("restore", file, "--home", other)
    assert (notes(other), commits(other)) == (NOTES, commits(home))
    succeed("verify", "--home", other)


def test_an_export_imports_with_every_byte(tmp_path):
    folder, other = tmp_path / "내 사본", tmp_path / "새 집"
    succeed("export", folder)
    assert {path: (folder / path).read_bytes().decode() for path in NOTES} == NOTES
    for path in [path for path in folder.glob("*.md") if path.name not in NOTES]:
        path.unlink()
    succeed("import", folder, "--home", other, "--apply")
    assert notes(other) == NOTES


@pytest.mark.parametrize("lost", [["vault.git"], ["vault.git", "cache"]])
def test_replay_brings_back_a_lost_vault(home, lost):
    for folder in lost:
        shutil.rmtree(home / folder)
    succeed("replay", "--apply")
    assert notes(home) == NOTES
    succeed("verify")


def test_a_lost_journal_is_rebuilt(home):
    shutil.rmtree(home / "journals")
    succeed("rebuild")
    assert succeed("log")["events"]
    succeed("verify")
