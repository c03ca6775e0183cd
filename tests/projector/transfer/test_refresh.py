from pathlib import Path
from unittest.mock import patch

import pytest

from tests.projector.transfer.conftest import PLAN


def shown(copy):
    return {p: c for p, c in copy.files().items() if not p.startswith((".journal", "Exported"))}


def test_a_refresh_brings_the_head_and_keeps_what_is_the_owners(copy, person):
    copy.put(".obsidian/app.json", "mine")
    copy.put("draft.md", "draft\n")
    copy.put("pasted.png", b"mine")
    copy.change("plan.md", "one", "ONE")
    theirs = {".obsidian/app.json": "theirs", "pasted.png": "theirs", "b/new.png": "new"}
    head = person.commit(
        {**theirs, "plan.md": PLAN + "six\n", "a/other.md": None, "README.md": "x"}
    )
    code, result = copy.refresh()
    assert (code, result["commit"], result["files"], result["removed"]) == (0, head, 2, 1)
    assert [item["path"] for item in result["kept"]] == ["draft.md", "pasted.png", "plan.md"]
    assert shown(copy) == {
        ".obsidian/app.json": b"mine",
        "README.md": b"x",
        "b/new.png": b"new",
        "draft.md": b"draft\n",
        "pasted.png": b"mine",
        "plan.md": PLAN.replace("one", "ONE").encode(),
    }
    assert [file.name for file in copy.folder.glob("Exported*")] == [result["marker"]]
    assert not (copy.folder / "a").exists()

    copy.checkin("--apply")
    assert [item["path"] for item in copy.refresh()[1]["kept"]] == ["pasted.png"]
    assert copy.get("plan.md") == PLAN.replace("one", "ONE") + "six\n"


def test_discarding_takes_the_vaults_version(copy, person):
    before = shown(copy)
    copy.put("plan.md", "mine\n")
    copy.put("draft.md", "draft\n")
    (copy.folder / "README.md").unlink()
    assert copy.refresh("--discard", "typo.md")[1]["code"] == "note_not_found"
    copy.refresh(*(f"--discard={path}" for path in ("plan.md", "draft.md", "README.md")))
    assert shown(copy) == before


@pytest.mark.parametrize("renames", range(1, 5))
@pytest.mark.sampled
def test_an_interrupted_refresh_makes_no_edits(copy, vault, person, renames):
    person.commit({"plan.md": "second\n", "README.md": None, "z.md": "second\n"})
    real, done = Path.replace, []

    def interrupted(path, target):
        if copy.folder in target.parents:
            if len(done) == renames:
                raise KeyboardInterrupt
            done.append(target)
        return real(path, target)

    with patch.object(Path, "replace", interrupted), pytest.raises(KeyboardInterrupt):
        vault.export(copy.folder, refresh=True)
    person.commit({"plan.md": "third\n", "z.md": None})
    code, result = copy.checkin("--allow-restructure")
    assert (code, result["notes"]) == (0, [])
    assert copy.refresh()[1]["kept"] == []
    assert shown(copy) == {"plan.md": b"third\n", "a/other.md": b"See [[plan]].\n"}


def test_a_refresh_never_writes_through_a_link(copy, person, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (copy.folder / "b").symlink_to(outside, target_is_directory=True)
    person.commit({"b/note.md": "text"})
    assert [item["path"] for item in copy.refresh()[1]["left_out"]] == ["b/note.md"]
    assert not list(outside.iterdir())


def test_a_file_can_become_a_folder(copy, person):
    person.commit({"a/other.md": None, "README.md": None})
    (person.workdir / "a").rmdir()
    person.commit({"a": "file", "README.md/inner.md": "inner"})
    assert copy.refresh()[1]["left_out"] == []
    assert set(shown(copy)) == {"a", "README.md/inner.md", "plan.md"}


def test_refresh_makes_a_first_export_but_takes_no_other_folder(copy, tmp_path):
    assert copy.run("export", tmp_path / "new", "--refresh").exit_code == 0
    assert "--refresh" in copy.run("export", tmp_path / "new").stderr
    assert "not empty" in copy.run("export", tmp_path, "--refresh").stderr
