"""Small rules for comparing and showing users' text."""

import re
import unicodedata

# Controls, line separators, direction overrides and lone surrogates.
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def folded(text: str) -> str:
    """Equal for texts that differ only in letter case or Unicode normalisation."""
    return composed(text.casefold())


def one_line(text: str, limit: int | None = None) -> str:
    """`text` as a single printable line, cut with an ellipsis at `limit` characters."""
    line = " ".join(UNPRINTABLE.sub(" ", text).split())
    return line if limit is None or len(line) <= limit else line[: limit - 1] + "…"


def quoted(text: str, limit: int = 300) -> str:
    """`text` for use inside a message, with unprintable characters escaped."""
    return repr(text if len(text) <= limit else text[: limit - 1] + "…")
