"""Makes histories to review, and reads a page without a browser."""

import html
import re
import shlex

from tests.support.commands import run
from tests.support.requests import request


def prose(word, count):
    return "".join(f"{word} 문장 {n} says thing{n} about {word}{n * 7}.\n" for n in range(count))


def write(vault, client, *changes, **options):
    outcome = vault.write(request(vault.head(), *changes, **options), client=client)
    assert outcome.status == "committed", outcome.message
    return outcome.commit


def commit_long_ago(person, monkeypatch, files):
    """Not pushed."""
    with monkeypatch.context() as patch:
        patch.setattr("tests.support.person._INHERITED", {"GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"})
        for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
            patch.setenv(name, "2020-01-01T12:00:00Z")
        return person.commit(files, "Long ago", push=False)


def merge(person, *options):
    person.git("pull", "--no-rebase", "--no-edit", *options, "origin", "main")
    person.git("push", "origin", "HEAD:main")
    return person.head()


def text_of(file):
    """What the page says, with a space for each tag."""
    body = file.read_text("utf-8").partition("<body>")[2].partition('<div id="unshown"')[0]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())


def lines_of(file, label):
    """The lines to copy that have this label, from the top."""
    pattern = rf'data-t="{label}"[^>]*>[^<]*</span><button class="copy">([^<]*)'
    return list(map(html.unescape, re.findall(pattern, file.read_text("utf-8"))))


def paste(line):
    program, *arguments = shlex.split(line)
    result = run(*arguments)
    assert (program, result.exit_code) == ("journal", 0), result.output
    return result.stdout


def shown(note, kind):
    return ["".join(text for text, _ in line.parts) for line in note.lines if line.kind == kind]
