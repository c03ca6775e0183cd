"""Small rules for comparing and showing users' text."""

import json
import os
import re
import shlex
import unicodedata
from datetime import datetime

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


def shell_word(text: str) -> str:
    """`text` as one argument of a command to copy: for PowerShell on Windows, else for sh."""
    if os.name != "nt":
        return shlex.quote(text)
    plain = re.fullmatch(r"[\w./:\\-]+", text)
    # PowerShell takes curly quotes for straight ones.
    return text if plain else "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", text) + "'"


def named(path: str) -> str:
    """A note's path for use outside a frame: marked off as a name, and still fit to be copied."""
    return json.dumps(path, ensure_ascii=False)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def size_of(text: str) -> int:
    """The size in bytes as JSON, with the line ending. An escaped character can take six bytes."""
    return len(json.dumps(text, ensure_ascii=False).encode())


def clip(text: str, size: int) -> str:
    """The start of `text` that fits in `size` bytes, ending at a line end where one is near."""
    part = text[:size]
    while (actual := size_of(part)) > size:
        part = part[: len(part) * size // actual]
    end = part.rfind("\n") + 1
    return part[:end] if len(part) < len(text) and end > len(part) // 2 else part


def moment(time: datetime) -> str:
    """In this machine's zone, which is named by its offset: 2026-03-16 18:00+09:00."""
    return time.astimezone().isoformat(" ", "minutes")
