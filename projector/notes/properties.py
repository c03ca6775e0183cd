"""Sets frontmatter keys by splicing their lines, so that all other bytes stay as they were."""

import json
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime

import yaml

from journal.errors import VaultError
from journal.text import composed, one_line, quoted
from projector.notes.braces import as_json, set_in_braces
from projector.notes.document import LONE_CR, body_start
from projector.notes.edits import line_ending
from projector.notes.frontmatter import Frontmatter, Property, find_frontmatter

# PyYAML reads these as text, but Obsidian follows YAML 1.2 and reads them as numbers.
_NUMBER = re.compile(r"[-+]?(?:0o[0-7]+|(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?)")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:T[0-9]{2}:[0-9]{2}:[0-9]{2})?")


def set_properties(text: str, properties: Mapping[str, object]) -> str:
    """None removes a key. New keys go last."""
    frontmatter = find_frontmatter(text)
    for key, value in properties.items():
        text = _set(text, frontmatter, key, value)
        others, frontmatter = _others(frontmatter, key), find_frontmatter(text)
        if frontmatter and frontmatter.fault:
            problem = f"Changing {quoted(key)} would make the frontmatter invalid"
            raise _invalid(problem, frontmatter)
        if _others(frontmatter, key) != others:
            raise VaultError(
                "invalid_frontmatter",
                f"Changing {quoted(key)} would change another key too. Use op edit instead.",
            )
    return text


def _others(frontmatter: Frontmatter | None, key: str) -> list[tuple[str, list[str]]]:
    properties = frontmatter.properties if frontmatter else ()
    return [(p.key, p.values) for p in properties if composed(p.key) != composed(key)]


def _set(text: str, frontmatter: Frontmatter | None, key: str, value: object) -> str:
    newline = line_ending(text)
    if frontmatter is None:
        if value is None:
            return text
        at = body_start(text, None)
        lines = ["---", *_entry(_scalar(key), value, "", ""), "---", ""]
        return text[:at] + newline.join(lines) + text[at:]
    if LONE_CR.search(text[: frontmatter.body_start]):
        raise VaultError(
            "invalid_frontmatter", "Its lines end in CR alone. Save the note with LF or CRLF."
        )
    if frontmatter.fault:
        raise _invalid("The frontmatter cannot be read", frontmatter)

    first = frontmatter.properties[0].start if frontmatter.properties else frontmatter.end
    margin = text[_line_start(text, first) : first]
    indent = margin[: len(margin) - len(margin.lstrip(" "))]
    match [p for p in frontmatter.properties if composed(p.key) == composed(key)]:
        case [] | [_] as found if frontmatter.braces is not None:
            return set_in_braces(text, frontmatter, next(iter(found), None), key, value)
        case []:
            start = end = frontmatter.end
            lines = [] if value is None else _entry(indent + _scalar(key), value, indent, "")
        case [old]:
            start, end = _line_start(text, old.start), text.index("\n", old.end) + 1
            if value is not None and _already_is(text[start:end], value):
                return text
            name, comment = text[start : old.key_end], _comment(text, old, end)
            lines = [] if value is None else _entry(name, value, indent, comment)
        case _:
            raise VaultError(
                "invalid_frontmatter", f"The key {quoted(key)} appears twice. Use op edit on it."
            )
    return text[:start] + "".join(line + newline for line in lines) + text[end:]


def _entry(name: str, value: object, indent: str, comment: str) -> list[str]:
    if isinstance(value, list | dict) and value:
        return [f"{name}:{comment}", *(f"{indent}  {line}" for line in _block(value))]
    return [f"{name}: {inline(value)}{comment}"]


def _block(value: object) -> list[str]:
    if isinstance(value, dict) and value:
        return [line for k, v in value.items() for line in _entry(_scalar(k), v, "", "")]
    if isinstance(value, list) and value:
        items = map(_block, value)
        return [("  " if n else "- ") + line for item in items for n, line in enumerate(item)]
    return [inline(value)]


def inline(value: object) -> str:
    """A scalar or an empty collection. A date is bare, so that it is read as a date."""
    if isinstance(value, str) and _DATE.fullmatch(value):
        with suppress(ValueError):
            datetime.fromisoformat(value)
            return value
    return _scalar(value)


def _scalar(value: object) -> str:
    """On one line. Strings are bare where YAML reads them back as they are, else in "quotes"."""
    dumped = yaml.safe_dump(value, allow_unicode=True, width=sys.maxsize)
    bare = dumped.removesuffix("\n...\n").removesuffix("\n")
    if isinstance(value, str) and (bare != value or _NUMBER.fullmatch(value)):
        return as_json(value)
    return bare


def _already_is(entry: str, value: object) -> bool:
    with suppress(yaml.YAMLError, ValueError, TypeError, AttributeError, KeyError):
        if not any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(entry)):
            [old] = yaml.safe_load(entry).values()
            new = yaml.safe_load("\n".join(_block(value)))
            # Compared as JSON, so that 1 does not equal true, nor a date its text in quotes.
            return json.dumps(old, default=repr) == json.dumps(new, default=repr)
    return False


def _comment(text: str, old: Property, end: int) -> str:
    """What follows a one-line value, or a key whose value starts on the next line."""
    first_line, _, more = text[old.key_end : end - 1].partition("\n")
    rest = first_line.partition(":")[2] if more else text[old.end : end - 1]
    if not rest.lstrip().startswith("#"):
        return ""
    gap = " " if rest.startswith("#") else ""
    return gap + rest.rstrip("\r")


def _line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def _invalid(problem: str, frontmatter: Frontmatter) -> VaultError:
    cause = one_line(frontmatter.fault or "", 200)
    return VaultError("invalid_frontmatter", f"{problem}: {cause}. Use op edit instead.")
