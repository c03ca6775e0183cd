import unicodedata
from unittest.mock import patch

import pytest

from projector.transfer.ledger import Ledger
from tests.projector.transfer.conftest import PLAN
from tests.support.commands import run_json
from tests.support.requests import change, create, offline, save

pytestmark = pytest.mark.slow

RESTRUCTURE = "--apply", "--allow-restructure"


def edit(vault, old, new, path="plan.md"):
    assert save(vault, change("edit", path, old=old, content=new)).status == "committed"


def actions(result):
    return {note["path"]: note["action"] for note in result["notes"]}


def text(vault, path="plan.md"):
    return vault.mirror.store.get(vault.mirror.blob(vault.head(), path)).data.decode()


def test_both_sides_are_merged_once_and_later_edits_keep_the_vaults_lines(copy, vault):
    copy.change("plan.md", "one", "ONE")
    copy.put("new/생각.md", "idea\n")
    save(vault, change("append", "plan.md", content="correction\n"), create("theirs.md"))
    edit(vault, "See", "Read", "a/other.md")
    before, files = vault.head(), copy.files()

    code, preview = copy.checkin()
    assert (code, actions(preview)) == (0, {"plan.md": "merge", "new/생각.md": "create"})
    assert "-one\n+ONE\n" in preview["notes"][1]["diff"]
    assert (vault.head(), copy.files()) == (before, files)

    code, saved = copy.checkin("--apply")
    assert (code, saved["notes"], saved["commits"]) == (0, preview["notes"], [vault.head()])
    assert text(vault) == PLAN.replace("one", "ONE") + "correction\n"
    assert text(vault, "a/other.md") == "Read [[plan]].\n"
    assert copy.checkin("--apply")[1]["notes"] == []
    assert saved["commits"] == [vault.head()]

    copy.change("plan.md", "ONE", "1")
    copy.change("plan.md", "five\n", "five\nsix\n")
    assert copy.checkin("--apply")[0] == 0
    assert text(vault) == PLAN.replace("one", "1") + "six\ncorrection\n"


def test_an_overlap_holds_that_note_until_the_owner_settles_it(copy, vault):
    copy.change("plan.md", "two", "mine")
    copy.put("fine.md", "fine\n")
    edit(vault, "two", "theirs")
    edit(vault, "five", "FIVE")
    theirs, mine = text(vault), copy.get("plan.md")
    code, result = copy.checkin("--apply")
    assert (code, actions(result)) == (3, {"fine.md": "create"})
    held = result["held"][0]
    assert (held["before"], held["written"], held["now"]) == (["two"], ["mine"], ["theirs"])
    assert "--mine plan.md" in copy.run("checkin", copy.folder).stdout

    assert [item["path"] for item in copy.refresh()[1]["kept"]] == ["plan.md"]
    assert copy.checkin("--apply")[0] == 3
    assert (text(vault), copy.get("plan.md")) == (theirs, mine)

    assert copy.checkin("--apply", "--mine", "plan.md")[0] == 0
    assert text(vault) == mine.replace("five", "FIVE")


def test_a_note_that_was_checked_in_and_undone_is_not_saved_again(copy, vault):
    copy.change("plan.md", "one", "ONE")
    vault.undo(copy.checkin("--apply")[1]["commits"][0], apply=True)
    assert copy.checkin("--apply")[1]["notes"] == []
    copy.refresh()
    assert text(vault) == copy.get("plan.md") == PLAN


SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
}


@pytest.mark.parametrize("saved_as", SAVED_AS.values(), ids=SAVED_AS)
def test_how_an_editor_saves_makes_no_edit(copy, vault, saved_as):
    copy.put("plan.md", saved_as(PLAN))
    assert copy.checkin("--apply")[1]["notes"] == []
    copy.put("plan.md", saved_as(PLAN.replace("two", "2")))
    assert actions(copy.checkin("--apply")[1]) == {"plan.md": "edit"}
    assert text(vault) == PLAN.replace("two", "2")


def test_a_decomposed_name_is_the_same_note(copy, vault):
    save(vault, create("결정.md", "가\n"))
    copy.refresh()
    (copy.folder / "결정.md").rename(copy.folder / unicodedata.normalize("NFD", "결정.md"))
    assert copy.checkin(*RESTRUCTURE)[1]["notes"] == []
    edit(vault, "가", "나", "결정.md")
    copy.refresh()
    assert [c for p, c in copy.files().items() if not p.isascii()] == ["나\n".encode()]


@pytest.mark.parametrize(
    ("content", "flags", "why"),
    [
        ("# 계획\n".encode("utf-16"), (), "UTF-"),
        (b"x" * (1 << 20) + b"x", (), "1 MiB"),
        (b"mine\n", ("--protect", "plan.md"), "protected"),
        (b"ghp_" + b"aB3dE6gH9" * 4, (), "GitHub"),
    ],
    ids=["utf-16", "large", "protected", "secret"],
)
def test_a_note_that_cannot_be_saved_does_not_stop_the_others(copy, vault, content, flags, why):
    copy.put("plan.md", content)
    copy.put("fine.md", "fine\n")
    copy.put("picture.png", b"\x89PNG")
    code, result = copy.checkin("--apply", *flags)
    assert (code, [*actions(result)], text(vault)) == (1, ["fine.md", "picture.png"], PLAN)
    assert why in result["refused"][0]["why"]


def test_conflict_markers_are_held(copy, vault):
    copy.change("plan.md", "two", "<<<<<<< mine\n2\n=======\nII\n>>>>>>> theirs")
    assert (copy.checkin("--apply")[0], text(vault)) == (3, PLAN)


def test_renames_and_deletions_need_leave_and_touch_no_other_note(copy, vault, person):
    (copy.folder / "plan.md").rename(copy.folder / "a/계획.md")
    (copy.folder / "README.md").unlink()
    edit(vault, "five", "FIVE")
    code, result = copy.checkin("--apply")
    assert (code, result["notes"], len(result["left_out"])) == (1, [], 2)
    code, result = copy.checkin(*RESTRUCTURE)
    assert (code, actions(result)) == (0, {"a/계획.md": "rename", "README.md": "delete"})
    assert [path for path in person.files() if path[0] != "."] == ["a/other.md", "a/계획.md"]
    assert text(vault, "a/계획.md") == PLAN.replace("five", "FIVE")
    assert text(vault, "a/other.md") == "See [[plan]].\n"
    assert copy.checkin(*RESTRUCTURE)[1]["notes"] == []


def test_an_edit_follows_a_note_that_the_vault_moved(copy, vault, person):
    person.commit({"plan.md": None, "done/plan.md": PLAN})
    for old in ("one", "two"):
        copy.change("plan.md", old, old.upper())
        assert actions(copy.checkin("--apply")[1]) == {"done/plan.md": "edit"}
    copy.refresh()
    assert "plan.md" not in copy.files()
    assert copy.get("done/plan.md") == PLAN.replace("one", "ONE").replace("two", "TWO")


@pytest.mark.parametrize(
    ("path", "mine", "theirs"),
    [("plan.md", "edited\n", None), ("plan.md", None, "edited\n"), ("new.md", "a\n", "b\n")],
)
def test_what_cannot_be_merged_is_held(copy, person, path, mine, theirs):
    copy.put(path, mine) if mine else (copy.folder / path).unlink()
    head = person.commit({path: theirs})
    assert (copy.checkin(*RESTRUCTURE)[0], person.head()) == (3, head)
    copy.refresh()
    assert (copy.checkin(*RESTRUCTURE)[0], person.head()) == (3, head)
    assert copy.checkin(*RESTRUCTURE, "--mine", path)[0] == 0
    assert (person.read(path).decode() if path in person.files() else None) == mine


@pytest.mark.parametrize("saves", [0, 1])
def test_an_interrupted_checkin_saves_once(copy, vault, vaults, remote, tmp_path, saves):
    copy.change("plan.md", "five\n", "five\nsix\n")
    real, done = Ledger.save, []

    def interrupted(ledger):
        if len(done) == 1 and saves:
            raise KeyboardInterrupt
        done.append(real(ledger))
        if not saves:
            raise KeyboardInterrupt

    with patch.object(Ledger, "save", interrupted), pytest.raises(KeyboardInterrupt):
        vault.checkin(copy.folder, apply=True)
    if saves:
        edit(vault, "six", "6")
    other_machine = vaults(home=tmp_path / "other home", remote=remote)
    assert not other_machine.checkin(copy.folder, apply=True).held
    assert text(vault) == PLAN + ("6\n" if saves else "six\n")


def test_an_offline_checkin_is_finished_by_the_next(copy, vault):
    copy.change("plan.md", "one", "ONE")
    with offline(vault):
        assert vault.checkin(copy.folder, apply=True).stopped_by.status == "undetermined"
    assert copy.refresh()[1]["code"] == "in_doubt"
    edit(vault, "five", "FIVE")
    assert copy.checkin("--apply")[0] == 0
    assert text(vault) == PLAN.replace("one", "ONE").replace("five", "FIVE")
    assert not vault.overview().unsaved


def test_a_write_in_between_is_merged_too(copy, vault, person):
    copy.change("plan.md", "one", "ONE")
    real, theirs = vault.mirror.remote.write, [PLAN + "six\n"]

    def second(*sent):
        if theirs:
            person.commit({"plan.md": theirs.pop()})
        return real(*sent)

    with patch.object(vault.mirror.remote, "write", second):
        assert len(vault.checkin(copy.folder, apply=True).commits) == 1
    assert text(vault) == PLAN.replace("one", "ONE") + "six\n"


def test_many_notes_take_several_requests(copy, vault):
    for number in range(1030):
        copy.put(f"many/{number}.md", f"{number}\n")
    code, result = copy.checkin("--apply")
    assert (code, len(result["notes"]), len(result["commits"])) == (0, 1030, 2)


def test_notes_that_the_export_hid_are_not_deleted(copy, vault, tmp_path):
    folder = tmp_path / "partial"
    copy.run("export", folder, "--hide", "a/*")
    assert not (folder / "a").exists()
    assert run_json("checkin", folder, *RESTRUCTURE, *copy.flags)[1]["notes"] == []


def test_only_an_export_of_this_vault_is_taken(copy, tmp_path):
    assert run_json("checkin", tmp_path, *copy.flags)[1]["code"] == "not_an_export"
    assert run_json("checkin", copy.folder)[1]["code"] == "commit_not_found"
    copy.put("plan.md", "mine\n")
    assert copy.checkin("--apply", "--read-only")[1]["code"] == "read_only"


def test_writing_an_exported_file_does_not_erase_a_correction(copy, vault):
    write = "write", "plan.md", "--replace", "--file", copy.folder / "plan.md"
    for old in ("one", "two"):
        copy.change("plan.md", old, old.upper())
        assert copy.run(*write, "--id", old).exit_code == 0
    save(vault, change("append", "plan.md", content="correction\n"))
    assert copy.run(*write, "--id", "two").exit_code == 0
    copy.change("plan.md", "three", "3")
    refused = copy.run(*write)
    assert (refused.exit_code, "journal sync" in refused.stdout) == (3, True)
    assert "journal sync" in copy.run("import", copy.folder).stdout
    assert copy.checkin("--apply")[0] == 0
    assert text(vault) == copy.get("plan.md") + "correction\n"


@pytest.fixture
def doubled(copy, person):
    """The copy has one note twice: edited under its old name, and where the vault moved it."""
    copy.change("plan.md", "one", "ONE")
    person.commit({"plan.md": None, "done/plan.md": PLAN + "correction\n"})
    copy.refresh()
    return copy


@pytest.mark.parametrize("checked_in_first", [False, True])
@pytest.mark.parametrize("spare", ["plan.md", "done/plan.md"])
def test_deleting_one_of_a_notes_two_files_deletes_no_note(doubled, vault, spare, checked_in_first):
    if checked_in_first:
        doubled.checkin("--apply")
    (doubled.folder / spare).unlink()
    code, result = doubled.checkin(*RESTRUCTURE)
    assert code == 0
    assert "delete" not in actions(result).values()
    assert doubled.refresh()[1]["kept"] == []
    assert "plan.md" not in doubled.files()
    first = "one" if (spare, checked_in_first) == ("plan.md", False) else "ONE"
    assert doubled.get("done/plan.md") == PLAN.replace("one", first) + "correction\n"


def test_deleting_both_of_a_notes_files_deletes_it(doubled):
    for path in ("plan.md", "done/plan.md"):
        (doubled.folder / path).unlink()
    assert actions(doubled.checkin(*RESTRUCTURE)[1]) == {"done/plan.md": "delete"}


def test_writing_a_file_to_where_its_note_moved_does_not_erase_a_correction(doubled, vault):
    result = doubled.run("write", "done/plan.md", "--replace", "--file", doubled.folder / "plan.md")
    assert result.exit_code == 3
    assert text(vault, "done/plan.md") == PLAN + "correction\n"


def test_hiding_notes_after_the_export_does_not_make_them_new(copy, person):
    assert copy.checkin("--hide", "a")[0] == 0
    assert copy.refresh("--hide", "a")[1]["kept"] == []
    assert copy.checkin(*RESTRUCTURE)[1]["notes"] == []
    head = person.commit({"a/other.md": None})
    assert (copy.checkin(*RESTRUCTURE)[0], person.head()) == (0, head)


def test_a_rename_by_letter_case_can_be_taken_back(copy):
    for old, new in (("plan.md", "Plan.md"), ("Plan.md", "plan.md")):
        (copy.folder / old).rename(copy.folder / new)
        assert actions(copy.checkin(*RESTRUCTURE)[1]) == {new: "rename"}


@pytest.mark.parametrize("renamed", [False, True])
def test_the_preview_warns_of_the_links_that_would_break(copy, renamed):
    (copy.folder / "plan.md").unlink()
    if renamed:
        copy.put("goal.md", PLAN)
    warnings = copy.checkin("--allow-restructure")[1]["warnings"]
    assert 'in "a/other.md", [[plan]] leads to no note' in warnings[0]["message"]
    assert copy.checkin(*RESTRUCTURE)[1]["warnings"] == warnings


def test_a_rename_with_its_links_mended_gives_no_warning(copy):
    (copy.folder / "plan.md").rename(copy.folder / "goal.md")
    copy.change("a/other.md", "plan", "goal")
    assert copy.checkin("--allow-restructure")[1]["warnings"] == []


def test_what_was_left_out_comes_last_with_its_command(copy):
    (copy.folder / "plan.md").unlink()
    said = copy.run("checkin", copy.folder, "--apply").stdout
    assert "Nothing to save" not in said
    assert said.splitlines()[-2].startswith("1 change not saved")
    assert "--allow-restructure --apply --home " in said.splitlines()[-1]
