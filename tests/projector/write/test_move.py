"""Moving folders, and the links that stand outside plain prose."""

import pytest

from mcp_server.tools.calls import Calls
from tests.support.commands import run
from tests.support.requests import change, create, replace, request, said, save

FILES = {
    "옛/a.md": "[b](sub/b.md) [[b]] [t](../top.md) ![i](i.png) [[옛/sub/b]]\n",
    "옛/sub/b.md": "[a](../a.md)\n",
    "옛/i.png": "image",
    "옛것/c.md": "Not in it.\n",
    "top.md": "[[옛/a]] [[a]] [b](옛/sub/b.md)\n",
}


@pytest.fixture
def vault(vaults, remote):
    return vaults(remote=remote, allow_restructure=True)


def move(path, to):
    return change("move", path, to=to)


def notes(vault):
    paths = [n.path for n in vault.list().notes]
    return {path: vault.read([path]).notes[0].content for path in paths if path != "README.md"}


@pytest.mark.parametrize("slash", ["", "/"])
def test_a_folder_moves_in_one_commit(vault, person, home, remote, slash):
    person.commit(FILES)
    before = notes(vault)
    outcome = save(vault, move(f"옛{slash}", f"x/새{slash}"))
    assert notes(vault) == {
        "x/새/a.md": "[b](sub/b.md) [[b]] [t](../../top.md) ![i](i.png) [[x/새/sub/b]]\n",
        "x/새/sub/b.md": FILES["옛/sub/b.md"],
        "옛것/c.md": "Not in it.\n",
        "top.md": "[[x/새/a]] [[a]] [b](x/새/sub/b.md)\n",
    }
    assert outcome.warnings == ()
    assert "rename from 옛/a.md" in outcome.diff
    undone = vault.undo(outcome.commit, apply=True)
    assert notes(vault) == before
    assert len(vault.journal.state(undone.outcome.request_id).request.moves) == 1
    assert run("verify", "--home", home, "--remote", remote).exit_code == 0


def test_a_folder_joins_another_and_comes_back_alone(vault, person):
    person.commit(FILES)
    before = notes(vault)
    vault.undo(save(vault, move("옛", "옛것")).commit, apply=True)
    assert notes(vault) == before


@pytest.mark.parametrize("to", ["A", "a/a"])
def test_a_folder_can_change_its_case_or_go_into_itself(vault, to):
    save(vault, create("a/n.md", "1"), create("a/a/n.md", "2"))
    assert save(vault, move("a", to)).warnings == ()
    assert notes(vault) == {f"{to}/n.md": "1", f"{to}/a/n.md": "2"}


@pytest.mark.parametrize(
    ("path", "to", "code"),
    [
        ("nowhere", "b", "note_not_found"),
        ("옛/i.png", "i.png", "note_not_found"),
        ("옛", "b.md", "invalid_path"),
        ("top.md", "b/", "invalid_path"),
        ("옛", ".github", "invalid_path"),
        ("옛", "../b", "invalid_path"),
        ("옛", "", "invalid_path"),
        ("옛", "옛/", "no_change"),
        ("옛", "taken", "note_exists"),
        ("옛것", "옛/i.png", "path_blocked"),
    ],
)
@pytest.mark.sampled
def test_a_folder_that_cannot_move_is_refused_whole(vault, person, path, to, code):
    head = person.commit(FILES | {"taken/sub/b.md": ""})
    assert said(save(vault, move(path, to))) == ("rejected", code)
    assert person.head() == head


def test_permissions_apply_to_each_note_of_a_folder(vaults, remote, person):
    person.commit({"a/n.md": "", "a/rules.md": "", "a/canary.md": "", "a/canary.png": ""})
    launch = {"remote": remote, "allow_restructure": True}
    assert save(vaults(**launch, protect=["*/rules.md"]), move("a", "b")).code == "protected"
    outcome = save(vaults(**launch, hide=["*canary*"], writable=["*.md"]), move("a", "b"))
    assert (outcome.status, outcome.warnings) == ("committed", ())
    assert set(notes(vaults(**launch))) == {"b/n.md", "b/rules.md", "a/canary.md"}


@pytest.mark.parametrize("to", ["b", "a"])
def test_a_folders_move_does_not_hide_a_stale_read(vault, person, to):
    person.commit({"a/n.md": "one\n", "c/other.md": ""})
    calls = Calls(vault.settings)
    calls.call("vault_read", {"paths": ["a/n.md"]}, "c").deliver()
    head = person.commit({"a/n.md": "one\ntwo\n"})
    sent = request(head, move("a" if to == "b" else "c", to), replace(f"{to}/n.md", "mine\n"))
    assert "stale_read" in repr(calls.call("vault_write", sent, "c").result)


def test_the_step_that_a_too_large_move_is_given_works(vault, monkeypatch):
    sizes = {"big.md": 900, "mid.md": 600, "small.md": 300}
    save(vault, create("a.md"), *(create(p, "[[a]] " + "x" * n) for p, n in sizes.items()))
    monkeypatch.setattr("projector.write.plan.MAX_COMMIT_BYTES", 1000)
    refused = save(vault, move("a.md", "b.md"))
    assert 'at the new path in "big.md". Then' in refused.message
    save(vault, change("edit", "big.md", old="[[a]]", content="[[b]]"))
    assert save(vault, move("a.md", "b.md")).status == "committed"
    assert [notes(vault)[path][:5] for path in sizes] == ["[[b]]"] * 3


def test_a_move_rewrites_html_and_long_footnotes(vault, person):
    forms = [
        '<img src="{}i.png">',
        "Text <IMG alt='a > b' width=3 SRC='{}그림 1.png?raw=1'/> text",
        "<div>\n  <img\n    src={}i.png >\n</div>",
        '<p>\n<img src="{}i.png">\n# Heading',
        '<source srcset="{0}i.png 1x, {0}%EA%B7%B8%EB%A6%BC%201.png 2x">',
        '| <a href="{}n.md#H">n</a> |',
        '`<img src="i.png">` <img src="//example.invalid/i.png" data-src="i.png" alt="src=i.png">',
        '```\n<img src="i.png">\n```',
        "[^1]: One\n\n    Two [n]({}n.md)",
    ]
    text = "\n\n".join(forms).replace("{}", "{0}")
    files = {"i.png": "", "그림 1.png": "", "n.md": '<a href="a.md">a</a>'}
    person.commit(files | {"a.md": text.format("")})
    save(vault, move("a.md", "it's/a.md"))
    assert notes(vault) == {"it's/a.md": text.format("../"), "n.md": '<a href="it%27s/a.md">a</a>'}
