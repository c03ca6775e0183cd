"""How a message gives a path, a count, a time and a command to copy."""

import json
import os
import re
import shlex
from datetime import datetime


def named(path: str) -> str:
    """A note's path for use outside a frame: marked off as a name, and still fit to be copied."""
    return json.dumps(path, ensure_ascii=False)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def shell_word(text: str) -> str:
    """`text` as one argument of a command to copy: for PowerShell on Windows, else for sh."""
    if os.name != "nt":
        return shlex.quote(text)
    plain = re.fullmatch(r"[\w./:\\-]+", text)
    # PowerShell takes curly quotes for straight ones.
    return text if plain else "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", text) + "'"


def moment(time: datetime) -> str:
    """In this machine's zone, which is named by its offset: 2026-03-16 18:00+09:00."""
    return time.astimezone().isoformat(" ", "minutes")
