"""Partial edits. Each splices one stretch of the text and follows the note's line endings."""

import re
import unicodedata
from itertools import takewhile

from journal.errors import VaultError
from journal.text import folded, quoted
from projector.markdown.dialect import is_delimiter_row
from projector.markdown.document import Span, parse, split_at_breaks
from projector.markdown.fences import swallowed_headings
from projector.markdown.frontmatter import frontmatter_end
from projector.markdown.plugin_data import closing_comment, comment_name
from projector.markdown.sections import Section, parse_to_edit, section_to_edit
from projector.markdown.suggest import nearest_line

# Matches a character that combines with the one before it: an accent, or part of a Hangul syllable.
_JOINING = re.compile(r"[\u0300-\u036f\u1160-\u11ff\u3099\u309a]")
_RULE = re.compile(r" {0,3}([-*_])(?:[ \t]*+\1){2,}+\s*+")
_BLANK = " \t\r\n"
_LINE_END = re.compile(r"\r\n?|\n")
_PARENT = re.compile(r"(.*[^\s#])#([^\s#][^#]*)")


def line_ending(text: str) -> str:
    return "\r\n" if "\r" in text and text.count("\r\n") * 2 > text.count("\n") else "\n"


def with_endings_of(text: str, content: str) -> str:
    return _lf(content).replace("\n", line_ending(text)) if "\n" in text else content


def replace_passage(text: str, old: str, content: str) -> str:
    """`old` is literal, except that line endings and Unicode normalisation may differ."""
    plain = _lf(text)
    forms = {_lf(old), *(unicodedata.normalize(form, _lf(old)) for form in ("NFC", "NFD"))}
    found = sorted((at, at + len(form)) for form in forms for at in _places(plain, form))
    if not found:
        message = "old is not in the note. Read it again and quote it exactly."
        written = plain.split("\n")
        if (near := nearest_line(old, written)) is not None:
            message += f" The nearest is line {near + 1}: {quoted(written[near])}."
        raise VaultError("passage_not_found", message)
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
    body, comment = _split_comment(text)
    return _with_comment(_append(body, with_endings_of(text, content), heading), comment)


def replace_section(text: str, heading: str, content: str) -> str:
    body, comment = _split_for_section(text, heading, content)
    return _with_comment(_replace_section(body, heading, content), comment)


def section_span(text: str, heading: str, content: str) -> Span:
    """What `replace_section` takes the place of."""
    section = section_to_edit(_split_for_section(text, heading, content)[0], heading)
    return section.heading.body_start, section.end


def _split_for_section(text: str, heading: str, content: str) -> tuple[str, str]:
    """Content that repeats the closing comment, as a read of the last section shows it, replaces
    it."""
    body, comment = _split_comment(text)
    given = _split_comment(text[: frontmatter_end(text)] + content)[1]
    repeats = given and comment_name(given) == comment_name(comment)
    is_last = repeats and section_to_edit(text, heading).end == len(text)
    return (text, "") if is_last else (body, comment)


def with_heading(text: str, name: str) -> str:
    """`text`, with that heading added at the end of its parent or of the note if it is missing."""
    name = " ".join(name.split())
    if _has_heading(text, name):
        return text
    marks, title = re.findall(r"^(?:(#{1,6}) )?(.*)", name)[0]
    parent, level = None, len(marks) or 2
    if (nested := _PARENT.fullmatch(title)) and title.count("#") < 6:
        parent, title = nested.groups()
        text = with_heading(text, parent)
        level = max(len(marks), section_to_edit(text, parent).heading.level + 1)
    body, comment = _split_comment(text)
    end = section_to_edit(body, parent).end if parent else len(body)
    before, after, newline = _ended(body[:end], text), body[end:], line_ending(text)
    if before.strip("\ufeff") and split_at_breaks(before)[-1].strip():
        before += newline
    result = f"{before}{'#' * level} {title}{newline}{newline if after else ''}{after}"
    if not title or re.search(r"\[[0-9]{1,2}\]$", title) or not _has_heading(result, name):
        raise VaultError(
            "heading_not_found",
            f"The heading {quoted(name)} cannot be made. Give a plain title, at most six levels "
            "deep, and close any code fence that the note leaves open.",
        )
    return _with_comment(result, comment)


def _has_heading(text: str, name: str) -> bool:
    try:
        section_to_edit(text, name)
    except VaultError as error:
        if error.code != "heading_not_found":
            raise
        return False
    return True


def _split_comment(text: str) -> tuple[str, str]:
    """The note before its closing comment, and that with the blank lines that set it off."""
    if (start := closing_comment(text)) is None:
        return text, ""
    _, body, _ = _padding(text[:start], leading=False)
    return body, text[len(body) :]


def _with_comment(body: str, comment: str) -> str:
    return _ended(body, body + comment) + comment if comment else body


def _append(text: str, content: str, heading: str | None) -> str:
    if not content:
        return text
    lead = _padding(content)[0]
    rows = content[len(lead) :]
    if heading is None:
        joined = _table_end(text, rows, bool(lead))
        at, content = (joined, rows) if joined else (len(text), content)
        added = _ended(content, text) if at < len(text) else content
        return _ended(text[:at], text) + added + text[at:]
    section = section_to_edit(text, heading)
    _, core, _ = _padding(text[section.heading.body_start : section.end], leading=False)
    # The text goes before the blank lines that set off the next heading.
    joined = _table_end(core, rows, bool(lead))
    at, content = section.heading.body_start + (joined or len(core)), rows if joined else content
    added = _ended(content, text) if at < len(text) else content
    return _spliced(_ended(text[:at], text) + added, text, at, section)


def _table_end(body: str, content: str, set_off: bool) -> int | None:
    """Where rows join a table that only blank lines and rules follow. None for other content."""
    rows = split_at_breaks(content.rstrip())
    if not rows or not all("|" in row and not is_delimiter_row(row) for row in rows):
        return None
    lines = split_at_breaks(body)
    while lines and (not lines[-1].strip() or _RULE.fullmatch(lines[-1])):
        lines.pop()
    table = list(takewhile(lambda line: "|" in line, reversed(lines)))
    if not any(map(is_delimiter_row, table)):
        return None
    # After a blank line, a sentence with a bar in it is a paragraph.
    bare = not table[0].lstrip().startswith("|") and not set_off
    same_form = rows[0].lstrip().startswith("|") or bare
    return sum(map(len, lines)) if same_form else None


def _replace_section(text: str, heading: str, content: str) -> str:
    """The heading stays. So do the blank lines around the body, unless `content` has its own."""
    section = section_to_edit(text, heading)
    start = section.heading.body_start
    old = text[start : section.end]
    body = _without_heading(content, section)
    if _lf(body) == _lf(old):
        return text
    _check_none_swallowed(old, body, section)
    old_lead, old_core, old_trail = _padding(old)
    lead, core, trail = _padding(with_endings_of(text, body))
    if core and (old_core.endswith("\n") or old_trail or section.end < len(text)):
        core = _ended(core, text)
    body = (lead or old_lead if core else "") + core + (trail or old_trail)
    head = _ended(text[:start], text) if body else text[:start]
    return _spliced(head + body, text, section.end, section)


def _check_none_swallowed(old: str, new: str, section: Section) -> None:
    """Content that repeats the hidden headings was written by someone who saw them."""
    hidden = [h.title for h in swallowed_headings(old) if h.level <= section.heading.level]
    if not hidden:
        return
    kept = {folded(h.title) for h in (*parse(f"\n{new}").headings, *swallowed_headings(new))}
    if lost := [title for title in hidden if folded(title) not in kept]:
        raise VaultError(
            "unclosed_block",
            f"A code fence under {quoted(section.heading.title)} is never closed, so the section "
            f"runs on over {quoted(lost[0])}, which would be replaced too. Close the fence with "
            "an edit first.",
        )


def _spliced(head: str, text: str, resume: int, section: Section) -> str:
    """`head` and the rest of `text`, provided that the next section is still one."""
    following = len(text) - section.end
    # An underlined heading, or one after HTML, needs a blank line before it.
    for gap in ("", line_ending(text)):
        result = head + gap + text[resume:]
        starts = (h.start for h in parse_to_edit(result).headings if not h.nested)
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
    if not (filled := len(body.rstrip(_BLANK))):
        return "", "", body
    first = len(body) - len(body.lstrip(_BLANK)) if leading else 0
    start = max(body.rfind("\n", 0, first), body.rfind("\r", 0, first)) + 1
    end = found.end() if (found := _LINE_END.search(body, filled)) else len(body)
    return body[:start], body[start:end], body[end:]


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
