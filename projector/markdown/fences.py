"""Finds the headings that a code fence hides because someone forgot to close it."""

import re
from itertools import accumulate

from projector.markdown.blocks import find_blocks
from projector.markdown.document import Heading, parse, split_at_breaks

_FENCE = re.compile(r" {0,3}(`{3,}+|~{3,}+)(.*)")


def swallowed_headings(body: str) -> list[Heading]:
    """The headings within the fences of `body` if one is left open.

    A forgotten fence may pair with a later one, so every fence is in doubt and not only the last.
    """
    lines = split_at_breaks(body)
    fenced = [b for b in find_blocks(lines) if b.kind == "code" and _FENCE.match(lines[b.first])]
    if not any(_is_open(lines[b.first : b.end]) for b in fenced if not b.nested):
        return []
    # A space keeps an emptied fence from joining a CR before it.
    unfenced = [" \n" if _FENCE.match(line) else line for line in lines]
    starts = list(accumulate(map(len, unfenced), initial=1))
    inside = {start for block in fenced for start in starts[block.first : block.end]}
    # The first line keeps a rule from being taken for frontmatter.
    headings = parse("".join(["\n", *unfenced])).headings
    return [h for h in headings if not h.nested and h.start in inside]


def _is_open(block: list[str]) -> bool:
    """It never ends, or it runs over the start of another, such as ```python."""
    opening, *rest = filter(None, map(_FENCE.match, block))
    alike = [found for found in rest if found[1].startswith(opening[1])]
    return not alike or any(found[2].strip() for found in alike)
