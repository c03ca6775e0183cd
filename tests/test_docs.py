"""The examples in the docs run, and their links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

from mcp_server.demo import play
from tests.support.commands import run

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")]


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
