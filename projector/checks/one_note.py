"""What may be wrong with one note, whatever the others hold."""

import re
from collections.abc import Iterator

from journal.text import one_line, quoted
from projector.diff.unified import lines_of
from projector.markdown.document import parse
from projector.markdown.facts import conflict_line
from projector.markdown.frontmatter import Frontmatter, find_frontmatter, repeated_keys
from projector.status.finding import Finding

# Windows allows 259, and the clone's own folder takes some of them.
MAX_PATH_CHARACTERS = 220

# By what the parser says. libyaml and PyYAML word it differently.
_CURES = {
    "mapping values": "Put a value that holds ': ' in quotes, and check the indentation.",
    "cannot start any token|alias|alphabetic": "Put a value that starts with a symbol in quotes.",
    "end of stream|escape|hexa?decimal": "Close the quotation mark. A backslash needs single ones.",
    r"expected ',' or": "Close the bracket, or put the value in quotes.",
    "expected ':'": "Write that line as `key: value`.",
    "expected key|block end|'-' indicator": "Check the indentation, or quote the whole value.",
}


def invalid_frontmatter(path: str, text: str) -> Iterator[Finding]:
    if not (frontmatter := find_frontmatter(text)):
        return
    if frontmatter.fault:
        place = f" on line {frontmatter.fault_line}" if frontmatter.fault_line else ""
        message = (
            f"Its frontmatter is not valid YAML{place} ({one_line(frontmatter.fault, 100)}), so "
            f"search misses its tags and aliases. {_cure(text, frontmatter)}"
        )
        yield Finding("invalid_frontmatter", path, message.rstrip())
    elif repeated := next(repeated_keys(text, frontmatter), None):
        message = (
            f"The key {quoted(repeated[0], 60)} stands twice, again on line {repeated[1]}, so "
            "Obsidian shows none of the note's properties. Keep one."
        )
        yield Finding("invalid_frontmatter", path, message)


def _cure(text: str, frontmatter: Frontmatter) -> str:
    number = frontmatter.fault_line or 0
    if re.match(r" *\t", "".join(lines_of(text[: frontmatter.end])[number - 1 : number])):
        return "Indent with spaces, not with a tab."
    return next((_CURES[said] for said in _CURES if re.search(said, frontmatter.fault or "")), "")


def conflict_markers(path: str, text: str) -> Iterator[Finding]:
    if "<<<<<<<" in text and (line := conflict_line(parse(text))):
        message = f"It has Git's conflict markers from line {line}. Keep what holds, and drop them."
        yield Finding("conflict_markers", path, message)


def long_path(path: str) -> Iterator[Finding]:
    if (length := len(path.encode("utf-16-le")) // 2) > MAX_PATH_CHARACTERS:
        message = (
            f"Its path has {length} characters. Git for Windows checks out at most 259, the "
            "clone's own folder included, unless core.longpaths is set. Shorten it."
        )
        yield Finding("long_path", path, message)
