"""What Obsidian's plugins keep in a note for themselves: a closing comment, and a drawing."""

import re

from projector.markdown.document import parse
from projector.markdown.frontmatter import frontmatter_end

_OPENING = re.compile(r"(?<![^\r\n\ufeff])%%")
# On one line, it closes a stretch that a plugin writes anew, and text before it would be lost.
_END_MARK = re.compile(r"^\W*+end\b|\bend\s*+$", re.I)
_DRAWING = re.compile(r"(?<![^\r\n])#{1,2} Drawing\s{1,99}+```(?:compressed-)?json\s++")
_DRAWING_OPENING = re.compile(
    r"(?<![^\r\n])%%\s{1,99}+#{1,2} (?:Drawing|Excalidraw Data|Text Elements)\s"
)
_FENCE = re.compile(r"[\r\n]```|\Z")


def closing_comment(text: str) -> int | None:
    """Where the `%%` block starts that ends the note. Kanban and Excalidraw look for their data
    only there. A drawing counts even if a stray mark, or text after it, has spoiled its block."""
    if "excalidraw-plugin" in text[: frontmatter_end(text)] and (drawing := _DRAWING.search(text)):
        openings = _DRAWING_OPENING.finditer(text, 0, drawing.end())
        return max((found.start() for found in openings), default=drawing.start())
    end = len(text.rstrip()) - 2
    if not text.startswith("%%", end):
        return None
    start = max((found.start() for found in _OPENING.finditer(text, 0, end)), default=None)
    if start is None:
        return None
    inner = text[start + 2 : end]
    if "\n" not in inner and _END_MARK.search(inner):
        return None
    rest = text[start + 2 : end + 2]
    code = parse(rest).code if re.search("%%|```|~~~", inner) else ()
    # A fence that stays open ends the code that the first mark is in, such as a Mermaid diagram.
    if code and code[-1][1] == len(rest) and rest.startswith(("```", "~~~"), code[-1][0]):
        return None
    # A plugin's JSON may hold `%%`. One outside code means that other marks pair up.
    return start if sum(inner.count("%%", *span) for span in code) == inner.count("%%") else None


def comment_name(comment: str) -> str:
    """Its first line of text, which tells whose data it is."""
    return comment.strip().strip("%").strip().partition("\n")[0].strip()


def without_drawing(text: str) -> str:
    """Leaves out an Excalidraw drawing's data. Every line keeps its number."""
    found = _DRAWING.search(text) if " Drawing" in text else None
    if not found or not (closing_comment(text) is not None or "excalidraw-plugin" in text):
        return text
    end = next(_FENCE.finditer(text, found.end())).start()
    return text[: found.end()] + "…" + "\n" * text.count("\n", found.end(), end) + text[end:]
