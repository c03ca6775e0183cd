"""How a message gives a path, a count, a time and a command to copy."""

import json
import os
import re
import shlex
from datetime import datetime

_PLAIN = re.compile(r"[\w/][\w./:-]*|\.")
# PowerShell takes curly quotes for straight ones.
_APOSTROPHES = re.compile("(['\u2018-\u201b]+)")


def named(path: str) -> str:
    """A note's path for use outside a frame: marked off as a name, and still fit to be copied."""
    return json.dumps(path, ensure_ascii=False)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def shell_word(text: str) -> str:
    """`text` as one argument of a command to copy: for PowerShell on Windows, else for sh."""
    if os.name != "nt":
        return shlex.quote(text)
    # PowerShell splits -a.b in two.
    plain = re.fullmatch(r"(?!-[^-].*[.:])[\w./:\\-]+", text)
    doubled = _APOSTROPHES.sub(lambda found: "".join(c * 2 for c in found[0]), text)
    return text if plain else f"'{doubled}'"


def shell_option(name: str, value: str) -> str:
    """A flag with its value, in a spelling that both PowerShell and sh take."""
    if not (value.startswith("-") or _APOSTROPHES.search(value)):
        return f"--{name} {_in_any_shell(value)}"
    # The two shells escape an apostrophe differently, but both join quoted pieces into a word that
    # begins unquoted.
    pieces = filter(None, _APOSTROPHES.split(value))
    return f"--{name}=" + "".join(f'"{p}"' if _APOSTROPHES.match(p) else f"'{p}'" for p in pieces)


def command_on(request_id: str, command: str) -> str:
    """`command` for one request, whose ID may look like a flag. Both shells take it."""
    word = _in_any_shell(request_id)
    verb, *flags = command.split()
    words = [*flags, "--", word] if request_id.startswith("-") else [word, *flags]
    return " ".join(["journal", verb, *words])


def _in_any_shell(text: str) -> str:
    """`text` has no apostrophe."""
    return text if _PLAIN.fullmatch(text) else f"'{text}'"


def moment(time: datetime) -> str:
    """In this machine's zone, which is named by its offset: 2026-03-16 18:00+09:00."""
    return time.astimezone().isoformat(" ", "minutes")
