"""Which lines of Markdown are headings, paragraphs and definitions, by CommonMark and `dialect`."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from typing import Any, Literal, NamedTuple

from pyromark import events_with_range

from projector.markdown.dialect import INERT, MARGIN, asides, is_delimiter_row, opened_html

_HTML_PASSES = 4
_CONTAINERS = frozenset(["BlockQuote", "List", "Item"])
_BLOCKS = _CONTAINERS | {"Paragraph", "Heading", "CodeBlock", "HtmlBlock", "Rule"}
_TOO_DEEP = re.compile(rb"\n(?:[ \t>]|[-+*][ \t]|[0-9]{1,9}[.)][ \t]){100}")
# The parser is given ASCII, in which every other character is a placeholder with no meaning in
# Markdown. Encoding makes those `?`, but `<?` opens HTML, so they are translated again, and a real
# `?` is kept meanwhile as NUL, which no note holds. VT and FF are replaced too, because the parser
# takes them for spaces and CommonMark does not.
_NEUTRAL = bytes.maketrans(b"?\v\f\0", b"%%%?")
# After a line's first ordinary character, only definitions and the end marks of HTML bear on
# blocks. Without the rest, the parser reports no emphasis, links or code spans.
_INLINE = re.compile(rb"(\n[-+*>#0-9.) \t]*+[^`~<=_\n])[^>\n]++(?![^\n])")
# The parser recognises these HTML tags only in lower case.
_END_TAG = re.compile(rb"</(?:pre|script|style|textarea)>", re.I)
_DEFINITION = re.compile(r"^[-+*>0-9.) \t]*+\[(\^?)(?:[^\[\]\\]|\\.){0,999}+\]:", re.M | re.S)
# A footnote that goes on after a blank line. CommonMark would take the indented rest for code, so
# the parser is shown a list's item, which continues in the same way.
_LONG_FOOTNOTE = re.compile(
    rb"(\n(?:> ?){0,9}+)( {0,3}\[\^[^\[\]\s]{1,100}+\]:)"
    rb"(?=.*+(?:\n(?![> ]*+(?:\[\^|\n)).++){0,200}+(?:\n[> ]*+(?=\n))++\n(?:> ?)*+(?:    |\t))"
)


class Block(NamedTuple):
    kind: Literal["heading", "paragraph", "definition", "code", "html"]
    first: int
    end: int
    """Lines, counted from 0. `end` is the one after the last."""
    column: int = 0
    level: int = 0
    nested: bool = False


def find_blocks(lines: Sequence[str]) -> list[Block]:
    """In order. What maths and comments hold is at most prose."""
    text = "".join(lines)
    outline = _outline(text)
    blocks = list(_commonmark(outline))
    # Opening one HTML block may bring another to light.
    for _ in range(_HTML_PASSES if "<" in text else 0):
        opened = list(outline)
        for block in blocks:
            if block.kind == "html" and not block.nested:
                opened[block.first : block.end] = opened_html(outline[block.first : block.end])
        if opened == outline:
            break
        outline, blocks = opened, list(_commonmark(opened))
    if "$$" in text or "%%" in text:
        blocks = _with_asides(lines, outline, blocks)
    if "|" not in text:
        return blocks
    return [part for block in blocks for part in _without_table(lines, block)]


def outer_lines(lines: Sequence[str]) -> list[int]:
    """The first line of each block that lies in no other, such as a whole list."""
    outline = _outline("".join(lines))
    starts = list(accumulate(map(len, outline), initial=0))
    depth, found = 0, []
    for event, place in events_with_range(b"".join(outline).decode()):
        if depth == 0:
            found.append(bisect(starts, place["start"]) - 1)
        if isinstance(event, dict):
            depth += ("Start" in event) - ("End" in event)
    return found


def _with_asides(lines: Sequence[str], outline: list[bytes], blocks: list[Block]) -> list[Block]:
    literal = {n for b in blocks if b.kind in ("code", "html") for n in range(b.first, b.end)}
    masked, prose = list(outline), []
    for aside in asides(lines, literal):
        margin = MARGIN.match(lines[aside.start])
        masked[aside.start : aside.stop] = [b"\n"] * len(aside)
        masked[aside.start] = outline[aside.start][: margin.end() if margin else 0].rstrip(b"\n")
        masked[aside.start] += INERT
        for is_literal, run in groupby(aside, literal.__contains__):
            if not is_literal:
                numbers = list(run)
                prose.append(Block("paragraph", numbers[0], numbers[-1] + 1))
    return sorted([*_commonmark(masked), *prose], key=lambda b: b.first) if prose else blocks


def _without_table(lines: Sequence[str], block: Block) -> list[Block]:
    """A rule under a table's last row does not make the table a heading."""
    rows = lines[block.first + 1 : block.end - 1] if block.kind == "heading" else ()
    if not any(map(is_delimiter_row, rows)):
        return [block]
    end = block.first + 2 + max(index for index, row in enumerate(rows) if "|" in row)
    table = Block("paragraph", block.first, end)
    return [table] if end == block.end - 1 else [table, block._replace(first=end, column=0)]


def _commonmark(lines: list[bytes]) -> Iterator[Block]:
    starts = list(accumulate(map(len, lines), initial=0))
    source = b"".join(lines).decode()

    def definitions(start: int, stop: int) -> Iterator[Block]:
        """The parser does not report definitions. They are the only text between its blocks."""
        found = list(_DEFINITION.finditer(source, start, stop))
        for match, limit in zip(found, [*(m.start() for m in found[1:]), stop], strict=False):
            last = match.start() + len(source[match.start() : limit].rstrip("> \t\n")) - 1
            kind: Literal["paragraph", "definition"] = "paragraph" if match[1] else "definition"
            yield Block(kind, bisect(starts, match.start()) - 1, bisect(starts, last))

    done, defines = 0, "]:" in source
    for name, start, stop, level, nested in _leaves(source):
        first, end = bisect(starts, start) - 1, bisect(starts, stop - 1)
        if defines and source.find("]:", done, starts[first]) >= 0:
            yield from definitions(done, starts[first])
        done = starts[end]
        if name == "Paragraph":
            yield Block("paragraph", first, end)
        elif name == "Heading":
            yield Block("heading", first, end, start - starts[first], level, nested)
        elif name != "Rule":
            yield Block("code" if name == "CodeBlock" else "html", first, end, nested=nested)
    yield from definitions(done, len(source))


def _outline(text: str) -> list[bytes]:
    """Lines with the same blocks. The parser counts bytes, so it gets one for each character."""
    narrow = text.replace("?", "\0").encode("ascii", "replace").translate(_NEUTRAL)
    narrow = _END_TAG.sub(lambda tag: tag[0].lower(), narrow)
    narrow = b"\n".join([b"", *map(bytes.rstrip, narrow.splitlines())])
    # Unbounded nesting and unclosed link titles would each cost the parser quadratic time.
    narrow = _TOO_DEEP.sub(rb"\g<0>%", narrow).replace(b"](", b"]%(")
    if b"]:" not in narrow:
        narrow = b"".join(_INLINE.split(narrow))
    elif b"[^" in narrow:
        narrow = _LONG_FOOTNOTE.sub(lambda m: m[1] + b"-   ".ljust(len(m[2]), b"%"), narrow)
    return (narrow[1:] + b"\n").splitlines(keepends=True)


def _leaves(source: str) -> Iterator[tuple[str, int, int, int, bool]]:
    """The blocks that hold no others: name, start, stop, a heading's level, whether nested."""
    events: Iterator[tuple[Any, Any]] = iter(events_with_range(source))
    depth, start, stop = 0, 0, 0
    for event, place in events:
        tag: Any = event if type(event) is str else event.get("Start") or event.get("End")
        name = next(iter(tag)) if type(tag) is dict else tag
        if name not in _BLOCKS:
            # The text of a tight list's item is a paragraph, though none is announced.
            start, stop = start if stop else place["start"], place["end"]
            continue
        if stop:
            yield "Paragraph", start, stop, 0, True
            stop = 0
        if name in _CONTAINERS:
            depth += 1 if "Start" in event else -1
            continue
        level = tag[name]["level"] if name == "Heading" else ""
        yield name, place["start"], place["end"], int(level[1:] or 0), depth > 0
        if name != "Rule":
            closing = {"End": {name: level} if level else name}
            for event, _ in events:
                if event == closing:
                    break
