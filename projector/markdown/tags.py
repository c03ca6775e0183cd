"""The tags in a note's prose, as Obsidian's help defines them."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import takewhile

from projector.markdown.links import without_wikilinks

# An HTML tag is matched only to be passed over.
_CANDIDATE = re.compile(r"<[A-Za-z][^<>\n]{0,1200}+>|(?<!\S)#((?:[\w/-]|[^\s\x00-\x7f])++)")
# Joiners, the parts of flag emoji, and the punctuation that stands inside Catalan, Hebrew,
# Tibetan and Japanese words.
_INNER = re.compile("[_/\u200c\u200d\U000e0020-\U000e007f\xb7\u05be\u05f3\u05f4\u0f0b\u30fb-]")


def inline_tags(prose: str) -> Iterator[str]:
    """Letters, marks, numbers, symbols, `_`, `-` and `/`, but not digits alone."""
    for found in filter(None, _CANDIDATE.findall(without_wikilinks(prose))):
        tag = found if found.isascii() else "".join(takewhile(_belongs, found))
        # A mark belongs to the `#` itself, as in the keycap emoji.
        if tag and not tag.isdecimal() and not unicodedata.category(tag[0]).startswith("M"):
            yield tag


def _belongs(character: str) -> bool:
    category = unicodedata.category(character)
    # An emoji may be newer than Python's tables.
    return category[0] in "LMNS" or category == "Cn" or bool(_INNER.match(character))
