"""The examples in the docs run, and their links lead somewhere."""

import ast
import re
import shlex
from pathlib import Path

import pytest

from mcp_server.demo import play
from projector.remotes import github_errors
from tests.support.commands import run

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.S | re.M)


def test_the_readmes_commands_succeed():
    [example] = [block for block in blocks("README.md", "sh") if block.startswith("journal write")]
    results = [run(*shlex.split(line, comments=True)[1:]) for line in example.splitlines()]
    assert [result.exit_code for result in results] == [0] * len(results)
    assert "We use SQLite." in results[-1].stdout


def test_the_library_example_commits():
    names = {}
    exec(blocks("docs/library.md", "python")[0], names)
    assert names["outcome"].status == "committed"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_resolve(page):
    text = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
    targets = re.findall(r"\]\((?!https:)([^)#]+)", text)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_demo_brings_the_line_back(tmp_path, capfd):
    play(str(tmp_path / "review.html"))
    undone, blamed = capfd.readouterr().out.split("$ journal blame")
    assert "Undone in commit" in undone and "이유: 서버를" in blamed
    assert "Tidy the note" in (tmp_path / "review.html").read_text(encoding="utf-8")


def test_the_tutorial_shows_what_its_commands_print(tmp_path, monkeypatch):
    def comparable(text):
        text = re.sub(r"\b[0-9a-f]{7,40}\b", "ID", text)
        text = re.sub(r"\d{4}-\d\d-\d\d[ T][\d:+-]+", "TIME", text)
        return re.sub(r"(?<=vault at ).*(?=vault\.git)", "", text).split()

    monkeypatch.chdir(tmp_path)
    steps = re.findall(
        r"^\$ journal (.*)\n([^$]*)", "".join(blocks("docs/tutorial.md", "console")), re.M
    )
    assert len(steps) == 10
    for command, shown in steps:
        printed = run(*shlex.split(command)).output
        assert shown == "...\n" or comparable(printed) == comparable(shown), printed


def codes_in(tree):
    """What is passed or named as a code, and the lists of them."""
    places = {"VaultError": 0, "Inadmissible": 0, "Finding": 0, "__init__": 0}
    places |= {"Unreachable": 1, "Declined": 1, "verdict": 2}
    for node in ast.walk(tree):
        found = []
        if isinstance(node, ast.Call):
            place = places.get(ast.unparse(node.func).rpartition(".")[2], len(node.args))
            named = [keyword.value for keyword in node.keywords if keyword.arg in ("code", "cause")]
            found = [*node.args[place : place + 1], *named]
        elif isinstance(node, ast.Assign):
            names = "code|CODE|MOVED|PUBLIC|UNSUPPORTED|STALE_HEAD|RATE_LIMITED|BLIND"
            found = [node.value] * bool(re.fullmatch(names, ast.unparse(node.targets[0])))
        while found:
            match found.pop():
                case ast.Constant(str(code)) if re.fullmatch("[a-z0-9_]+", code):
                    yield code
                case ast.IfExp(body=one, orelse=other):
                    found += [one, other]
                case ast.Tuple(elts=items):
                    found += items


def test_the_table_of_codes_has_every_code_and_no_other():
    files = (
        f for room in ("journal", "projector", "mcp_server") for f in (ROOT / room).rglob("*.py")
    )
    used = {code for file in files for code in codes_in(ast.parse(file.read_bytes()))}
    used |= {cause for _, _, cause, _ in github_errors._KNOWN}
    rows = re.findall(r"^\| (`.*?`) \|", (ROOT / "docs/codes.md").read_text("utf-8"), re.M)
    assert set(re.findall(r"\w+", " ".join(rows))) - {"code"} == used
