"""Which lines of Markdown are headings, paragraphs and definitions, by CommonMark's rules."""

import re
from bisect import bisect
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, Literal, NamedTuple

from pyromark import events_with_range

_CONTAINERS = frozenset(["BlockQuote", "List", "Item"])
_BLOCKS = _CONTAINERS | {"Paragraph", "Heading", "CodeBlock", "HtmlBlock", "Rule"}
_TOO_DEEP = re.compile(rb"\n(?:[ \t>]|[-+*][ \t]|[0-9]{1,9}[.)][ \t]){100}")
# The parser is given ASCII, in which every other character is a placeholder with no meaning in
# Markdown. Encoding makes those `?`, but `<?` opens HTML, so they are translated again, and a real
# `?` is kept meanwhile as NUL, which no note holds. VT and FF are replaced too, because the parser
# takes them for spaces and CommonMark does not.
_NEUTRAL = bytes.maketrans(b"?\v\f\0", b"%%%?")
# The parser recognises these HTML tags only in lower case.
_END_TAG = re.compile(rb"</(?:pre|script|style|textarea)>", re.I)
_DEFINITION = re.compile(r"^[-+*>0-9.) \t]*+\[(\^?)(?:[^\[\]\\]|\\.){0,999}+\]:", re.M | re.S)


class Block(NamedTuple):
    kind: Literal["heading", "paragraph", "definition"]
    first: int
    end: int
    """Lines, counted from 0. `end` is the one after the last."""
    column: int = 0
    level: int = 0
    nested: bool = False


def find_blocks(text: str) -> Iterator[Block]:
    lines = _outline(text)
    starts = list(accumulate(map(len, lines), initial=0))
    source = b"".join(lines).decode()

    def definitions(start: int, stop: int) -> Iterator[Block]:
        """The parser does not report definitions. They are the only text between its blocks."""
        found = list(_DEFINITION.finditer(source, start, stop))
        for match, limit in zip(found, [*(m.start() for m in found[1:]), stop], strict=False):
            last = match.start() + len(source[match.start() : limit].rstrip("> \t\n")) - 1
            kind: Literal["paragraph", "definition"] = "paragraph" if match[1] else "definition"
            yield Block(kind, bisect(starts, match.start()) - 1, bisect(starts, last))

    done = 0
    for name, start, stop, level, nested in _leaves(source):
        first, end = bisect(starts, start) - 1, bisect(starts, stop - 1)
        if source.find("]:", done, starts[first]) >= 0:
            yield from definitions(done, starts[first])
        done = starts[end]
        if name == "Paragraph":
            yield Block("paragraph", first, end)
        elif name == "Heading":
            yield Block("heading", first, end, start - starts[first], level, nested)
    yield from definitions(done, len(source))


def _outline(text: str) -> list[bytes]:
    """Lines with the same blocks. The parser counts bytes, so it gets one for each character."""
    narrow = text.replace("?", "\0").encode("ascii", "replace").translate(_NEUTRAL)
    narrow = _END_TAG.sub(lambda tag: tag[0].lower(), narrow)
    narrow = b"".join([b"\n" + line.rstrip() for line in narrow.splitlines()])
    # Unbounded nesting and unclosed link titles would each cost the parser quadratic time.
    narrow = _TOO_DEEP.sub(rb"\g<0>%", narrow).replace(b"](", b"]%(")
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
            while next(events)[0] != closing:
                pass
