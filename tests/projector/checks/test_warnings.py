import json
import unicodedata

import pytest

from tests.support.requests import change, create, replace, request, save

NOTES = {
    "notes/결정.md": "---\naliases: [ruling]\n---\n"
    "# 결정\n## Why\nfast\n### Detail\nx\n## Next\ny\n",
    "hub.md": "[[결정#Why]]\n",
    "other.md": "[[ruling]] and [[long]]\n",
    "a/long.md": "".join(f"line {n}\n" for n in range(50)),
}


def edit(old, content, path="notes/결정.md"):
    return change("edit", path, old=old, content=content)


@pytest.fixture(params=["no index", "index"])
def vault(request, vaults, remote):
    vault = vaults(remote=remote, allow_restructure=True)
    warnings = save(vault, *(create(*note) for note in NOTES.items())).warnings
    assert [warning.code for warning in warnings] == ["alias_link"]
    if request.param == "index":
        vault.search("fast")
    return vault


@pytest.mark.parametrize(
    ("sent", "code", "words"),
    [
        (create("n.md", "[[lonng]]"), "broken_link", "a/long.md"),
        (create("n.md", "\ufeffa\r\n[x](gone.md)\r\n"), "broken_link", "gone.md"),
        (create("n.md", "[[결정#Nextt]]"), "broken_link", '"Next"'),
        (create("n.md", "[[결졍]]"), "broken_link", "notes/결정.md"),
        (edit("### Detail\nx", "### Other\nz"), "shrank", "Detail"),
        (change("delete", "a/long.md"), "links_broken", "other.md"),
        (edit("## Why", "## Because"), "links_broken", "hub.md"),
        (edit("[ruling]", "[]"), "links_broken", "other.md"),
        (create("b/long.md"), "links_broken", "ambiguous"),
        (create("long.md"), "links_broken", "instead"),
        (create("n.md", "---\ntitle: 결정: DB\n---\n"), "invalid_frontmatter", "YAML"),
        (replace("a/long.md", "line 0\n... (rest unchanged)\n"), "shrank", "50 lines to 2"),
        (change("section", "notes/결정.md", heading="Why", content="z"), "shrank", "Detail"),
    ],
)
@pytest.mark.sampled
def test_a_warning_comes_with_the_write_its_resend_and_its_status(vault, sent, code, words):
    asked = request(vault.head(), sent)
    outcome = vault.write(asked)
    assert outcome.status == "committed" and "warnings" in outcome.message
    assert [(w.code, w.path) for w in outcome.warnings] == [(code, sent["path"])]
    assert words in outcome.warnings[0].message
    save(vault, create("later.md"))
    for again in vault.write(asked), vault.status(asked["request_id"]):
        assert (again.warnings, again.stats) == (outcome.warnings, outcome.stats)


def test_sound_writes_have_no_warning(vault):
    decomposed = unicodedata.normalize("NFD", "[[결정#next]]")
    for sent in (
        create(
            "n.md", f"{decomposed} [[결정|Ruling]] ![[x.png]] `[[code]]` [w](https://a.example)"
        ),
        edit("### Detail", "### Details"),
        change("move", "a/long.md", to="b/long.md"),
        change("move", "notes/결정.md", to="choice.md"),
    ):
        assert save(vault, sent).warnings == ()


def test_stats_count_lines_and_a_move_is_a_rename(vault):
    outcome = save(vault, change("move", "a/long.md", to="tall.md"))
    assert [tuple(row.model_dump().values()) for row in outcome.stats] == [
        ("other.md", 1, 1),
        ("tall.md", 0, 0),
    ]
    assert "rename from a/long.md\nrename to tall.md\n" in outcome.diff
    assert "line 7" not in outcome.diff


def test_a_large_outcome_stays_near_10_kb(vault):
    outcome = save(vault, *(create(f"{n}.md", f"[[gone {n}]]\n" * 50) for n in range(100)))
    assert len(outcome.stats) == 100 and "More warnings" in outcome.message
    assert len(outcome.model_dump_json().encode()) < 10_300


def test_a_failing_check_does_not_hide_the_commit(vault, monkeypatch):
    monkeypatch.setattr("projector.checks.warnings.shrank", lambda _: 1 / 0)
    outcome = save(vault, create())
    assert (outcome.status, outcome.warnings) == ("committed", ())
    assert "could not run" in outcome.message and "+text" in outcome.diff


def test_links_that_were_not_checked_are_said_to_be(vault, monkeypatch):
    save(vault, create("p.md"), create("q.md"))
    monkeypatch.setattr("projector.checks.warnings.MAX_UNINDEXED", 1)
    assert "not all checked" in save(vault, change("delete", "a/long.md")).message


@pytest.mark.parametrize("folder", ["", "p/"])
@pytest.mark.sampled
def test_a_second_note_of_a_name_is_reported_though_links_keep_their_target(vault, folder):
    save(
        vault,
        create(f"{folder}계획.md"),
        create(f"{folder}bare.md", unicodedata.normalize("NFD", "[[계획]]")),
        create(f"{folder}exact.md", "[x](계획.md) [[./계획]]"),
    )
    [warning] = save(vault, create("q/계획.md")).warnings
    assert (warning.code, warning.path) == ("links_broken", "q/계획.md")
    assert "ambiguous" in warning.message and "bare.md" in warning.message
    assert "exact.md" not in warning.message
    assert save(vault, create("r/계획.md")).warnings == ()


def test_a_move_names_the_canvases_that_it_breaks(vaults, remote, person):
    cards = {
        "file.canvas": {"type": "file", "file": "x/a.md"},
        "link.canvas": {"type": "text", "text": "See [[x/a]]"},
        "name.canvas": {"type": "text", "text": "Still [[a]], and x/a.md"},
        "private/file.canvas": {"type": "file", "file": "x/a.md"},
    }
    files = {path: json.dumps({"nodes": [card]}) for path, card in cards.items()}
    person.commit(files | {"x/a.md": "text", "bad.canvas": "[x/a.md"})
    vault = vaults(remote=remote, allow_restructure=True, hide=["private"])
    warnings = save(vault, change("move", "x/a.md", to="y/a.md")).warnings
    assert [(w.code, w.path) for w in warnings] == [
        ("canvas_broken", "file.canvas"),
        ("canvas_broken", "link.canvas"),
    ]
    assert '"x/a.md", which is now "y/a.md"' in warnings[0].message
