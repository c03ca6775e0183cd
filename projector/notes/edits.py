"""Partial edits. Each splices one stretch of the text and follows the note's line endings."""

import re
import unicodedata

from journal.errors import VaultError
from journal.text import folded
from projector.notes.document import parse, split_lines
from projector.notes.sections import Section, find_section

# Matches a character that combines with the one before it: an accent, or part of a Hangul syllable.
_JOINING = re.compile(r"[\u0300-\u036f\u1160-\u11ff\u3099\u309a]")


def line_ending(text: str) -> str:
    return "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"


def with_endings_of(text: str, content: str) -> str:
    return _lf(content).replace("\n", line_ending(text)) if "\n" in text else content


def replace_passage(text: str, old: str, content: str) -> str:
    """`old` is literal, except that line endings and Unicode normalisation may differ."""
    plain = _lf(text)
    spellings = {_lf(old), *(unicodedata.normalize(form, _lf(old)) for form in ("NFC", "NFD"))}
    found = sorted((at, at + len(form)) for form in spellings for at in _places(plain, form))
    if not found:
        raise VaultError(
            "passage_not_found", "old is not in the note. Read it again and quote it exactly."
        )
    if len(found) > 1:
        lines = ", ".join(str(plain.count("\n", 0, start) + 1) for start, _ in found)
        raise VaultError(
            "ambiguous_passage",
            f"old occurs more than once, such as on lines {lines}. Quote more text around it.",
        )
    if _lf(content) == _lf(old):
        return text
    start, end = (_offset_with_endings(text, plain, offset) for offset in found[0])
    return text[:start] + with_endings_of(text, content) + text[end:]


def append(text: str, content: str, heading: str | None) -> str:
    if not content:
        return text
    content = with_endings_of(text, content)
    if heading is None:
        return _ended(text, text) + content
    section = find_section(parse(text), heading, loose=False)
    _, core, _ = _padding(text[section.heading.body_start : section.end], leading=False)
    # The text goes before the blank lines that set off the next heading.
    at = section.heading.body_start + len(core)
    added = _ended(content, text) if at < len(text) else content
    return _spliced(_ended(text[:at], text) + added, text, at, section)


def replace_section(text: str, heading: str, content: str) -> str:
    """The heading stays. So do the blank lines around the body, unless `content` has its own."""
    section = find_section(parse(text), heading, loose=False)
    start = section.heading.body_start
    old = text[start : section.end]
    body = _without_heading(content, section)
    if _lf(body) == _lf(old):
        return text
    old_lead, old_core, old_trail = _padding(old)
    lead, core, trail = _padding(with_endings_of(text, body))
    if core and (old_core.endswith("\n") or old_trail or section.end < len(text)):
        core = _ended(core, text)
    body = (lead or old_lead if core else "") + core + (trail or old_trail)
    head = _ended(text[:start], text) if body else text[:start]
    return _spliced(head + body, text, section.end, section)


def _spliced(head: str, text: str, resume: int, section: Section) -> str:
    """`head` and the rest of `text`, provided that the next section is still one."""
    following = len(text) - section.end
    # An underlined heading, or one after HTML, needs a blank line before it.
    for gap in ("", line_ending(text)):
        result = head + gap + text[resume:]
        starts = (h.start for h in parse(result).headings if not h.nested)
        if not following or len(result) - following in starts:
            return result
    raise VaultError(
        "unclosed_block",
        "content leaves a code fence or an HTML block open, which would swallow the next section. "
        "Close it.",
    )


def _without_heading(content: str, section: Section) -> str:
    _, core, trail = _padding(content)
    first = next(iter(parse(core).headings), None)
    repeated = (
        first
        and first.start == core.startswith("\ufeff")
        and not first.nested
        and first.level <= section.heading.level
        and folded(first.title) == folded(section.heading.title)
    )
    return core[first.body_start :] + trail if first and repeated else content


def _padding(body: str, leading: bool = True) -> tuple[str, str, str]:
    """The blank lines before, what is between, and the blank lines after."""
    lines = split_lines(body)
    filled = [index for index, line in enumerate(lines) if line.strip(" \t\r\n")]
    start, end = (filled[0] if leading else 0, filled[-1] + 1) if filled else (0, 0)
    return "".join(lines[:start]), "".join(lines[start:end]), "".join(lines[end:])


def _ended(part: str, text: str) -> str:
    return part if part in ("", "\ufeff") or part.endswith("\n") else part + line_ending(text)


def _lf(text: str) -> str:
    return text.replace("\r\n", "\n")


def _places(text: str, passage: str) -> list[int]:
    """Finds the first few occurrences, including those that overlap."""
    places: list[int] = []
    at = text.find(passage)
    while at >= 0 and len(places) < 3:
        if not _JOINING.match(text, at + len(passage)):
            places.append(at)
        at = text.find(passage, at + 1)
    return places


def _offset_with_endings(text: str, plain: str, offset: int) -> int:
    """Where an offset into `plain`, which is `text` with LF endings, falls in `text`."""
    rest = text.split("\n", plain.count("\n", 0, offset))[-1]
    return len(text) - len(rest) + offset - (plain.rfind("\n", 0, offset) + 1)
