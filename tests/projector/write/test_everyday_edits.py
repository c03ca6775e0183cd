import json

import pytest

from journal.errors import VaultError
from projector.markdown.edits import append, replace_passage, replace_section, with_heading
from projector.markdown.properties import change_items, set_properties
from projector.write.arguments import parse_write
from tests.support.requests import change, request, save

TABLE = "| a |\n|---|\n| 1 |\n"
SETTINGS = '\n\n%% kanban:settings\n```\n{"a":1}\n```\n%%'


@pytest.fixture(params=["\n", "\r\n"], ids=ascii)
def ended(request):
    return lambda text: text.replace("\n", request.param)


@pytest.mark.parametrize(
    "body",
    [
        '<img src="x.png">\n',
        "<div>\n<pre>\n# x\n</pre>\n</div>\n",
        "<!-- open\n",
        "<br>\n<!-- open\n",
        "$$\nx\n=\ny\n$$\ntail\n",
        "so $$\nx\n-\ny $$\n",
        "$$ is the PID\n",
        "식:$$\nx\n=\ny\n$$\ntail\n",
        "$$\nnever closed\n",
        "%% never closed\n",
        "%%\n# hidden\n\n```\n%%\n",
        "```\n%%\n```\n",
        "`%%` 가나\n",
        TABLE + "---\ntail\n",
    ],
    ids=ascii,
)
def test_a_section_ends_at_the_heading_that_its_author_sees(body, ended):
    rest = "## B\nkeep\n\n$$\nz\n$$\n%%\nc\n%%\n"
    assert replace_section(ended(f"## A\n{body}{rest}"), "A", "new") == ended(f"## A\nnew\n{rest}")


@pytest.mark.parametrize("heading", ["A", None])
def test_a_row_joins_its_table_and_settings_stay_last(heading, ended):
    assert append(ended(f"## A\n{TABLE}---\n"), "| 2 |", heading) == ended(
        f"## A\n{TABLE}| 2 |\n---\n"
    )
    board = ended(f"## A\n- a\n{SETTINGS}")
    assert append(board, "- b", heading) == ended(f"## A\n- a\n- b\n{SETTINGS}")
    for content in ("- b", f"- b\n{SETTINGS}"):
        assert replace_section(board, "A", content) == ended(f"## A\n- b\n{SETTINGS}")


@pytest.mark.parametrize(
    ("name", "result"),
    [
        ("a", "# A\nx\n# B\n"),
        ("C# notes", "# A\nx\n# B\n\n## C# notes\n"),
        ("### C", "# A\nx\n# B\n\n### C\n"),
        ("A#C", "# A\nx\n\n## C\n\n# B\n"),
    ],
)
def test_a_missing_heading_is_made(name, result, ended):
    assert with_heading(ended("# A\nx\n# B\n"), name) == ended(result)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("tags: [a, b] # c", "tags: [b, 새] # c"),
        ("tags: [a, 'b', 'A']", "tags: ['b', '새']"),
        ("tags:\n- a\n- b # c", "tags:\n- b # c\n- 새"),
        ('tags:\n    - a\n    - "b"', 'tags:\n    - "b"\n    - "새"'),
        ("tags: [새]", "tags: [새]"),
        ("tags: []", "tags: [새]"),
        ("tags: [a]", "tags: [새]"),
        ("tags:\n- a", "tags:\n- 새"),
        ("tags:", "tags:\n  - 새"),
        ("tags: a, b", "tags:\n  - b\n  - 새"),
    ],
    ids=ascii,
)
def test_items_change_in_the_style_of_their_list(before, after, ended):
    result = change_items(ended(f"---\n{before}\nz: 1\n---\n"), {"tags": "새"}, {"tags": ["a"]})
    assert result == ended(f"---\n{after}\nz: 1\n---\n")


def test_mappings_are_blocks_and_dates_are_bare():
    result = set_properties("", {"a": {"b": [{"c": "2026-03-16", "d": "2026-13-01"}]}})
    assert result == '---\na:\n  b:\n    - c: 2026-03-16\n      d: "2026-13-01"\n---\n'


@pytest.mark.parametrize("old", ["we use  sqlite", "We use SQLite, now"])
def test_a_near_miss_is_refused_with_the_nearest_line(old):
    with pytest.raises(VaultError, match="line 2: 'We use SQLite now'"):
        replace_passage("# DB\nWe use SQLite now\n", old, "x")


def test_other_spellings_of_a_request_are_stored_as_the_plain_one():
    plain = change("properties", "a.md", properties={"a": None})
    loose = plain | {"properties": '{"a": null}', "to": None, "create": False, "add": {}}
    arguments = request("a" * 40, plain)
    parsed = parse_write(arguments | {"changes": json.dumps([loose])})
    assert parsed.digest == parse_write(arguments).digest
    assert parsed == parse_write(arguments)


def test_a_daily_note_is_made_only_when_asked(vaults, remote):
    vault = vaults(remote=remote)
    entry = change("append", "day.md", content="- a\n", heading="Log")
    assert '"create": true' in save(vault, entry).message
    tag = change("properties", "day.md", add={"tags": "day"})
    assert save(vault, entry | {"create": True}, tag).status == "committed"
    assert '"create": true' in save(vault, entry | {"heading": "Other"}).message
    for paths in ("day.md", '["day.md"]'):
        assert "---\ntags:\n  - day\n---\n## Log\n- a\n" in vault.read(paths).text


def test_a_date_in_quotes_is_set_as_a_date_once():
    bare = set_properties('---\nd: "2026-03-16"\n---\n', {"d": "2026-03-16"})
    assert bare == set_properties(bare, {"d": "2026-03-16"}) == "---\nd: 2026-03-16\n---\n"


def test_settings_stay_last_on_an_empty_board_with_a_bom():
    settings = SETTINGS.lstrip()
    assert append(f"\ufeff{settings}", "- a", None) == f"\ufeff- a\n{settings}"
