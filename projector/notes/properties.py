"""Sets frontmatter keys by splicing their lines, so that all other bytes stay as they were."""

import json
import sys
from collections.abc import Mapping
from contextlib import suppress

import yaml

from journal.errors import VaultError
from journal.text import composed, one_line, quoted
from projector.notes.document import body_start
from projector.notes.edits import line_ending
from projector.notes.frontmatter import Frontmatter, Property, find_frontmatter


def set_properties(text: str, properties: Mapping[str, object]) -> str:
    """None removes a key. New keys go last."""
    for key, value in properties.items():
        text = _set(text, key, value)
        if (result := find_frontmatter(text)) and result.fault:
            raise _invalid(f"Changing {quoted(key)} would make the frontmatter invalid", result)
    return text


def _set(text: str, key: str, value: object) -> str:
    newline = line_ending(text)
    frontmatter = find_frontmatter(text)
    if frontmatter is None:
        if value is None:
            return text
        at = body_start(text, None)
        lines = ["---", *_entry(_inline(key), value, "", ""), "---", ""]
        return text[:at] + newline.join(lines) + text[at:]
    if frontmatter.fault:
        raise _invalid("The frontmatter cannot be read", frontmatter)

    first = frontmatter.properties[0].start if frontmatter.properties else frontmatter.end
    margin = text[_line_start(text, first) : first]
    indent = margin[: len(margin) - len(margin.lstrip(" "))]
    match [p for p in frontmatter.properties if composed(p.key) == composed(key)]:
        case []:
            start = end = frontmatter.end
            lines = [] if value is None else _entry(indent + _inline(key), value, indent, "")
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
    if isinstance(value, list) and value:
        return [f"{name}:{comment}", *(f"{indent}  - {_inline(item)}" for item in value)]
    return [f"{name}: {_inline(value)}{comment}"]


def _inline(value: object) -> str:
    """On one line. Strings are bare where YAML reads them back as they are, else in "quotes"."""

    def dump(item: object, style: str | None = None) -> str:
        options = {"allow_unicode": True, "width": sys.maxsize, "sort_keys": False}
        dumped: str = yaml.safe_dump(item, default_style=style, **options)  # type: ignore[call-overload]
        return dumped.removesuffix("\n...\n").removesuffix("\n")

    if isinstance(value, dict):
        pairs = (f"{dump(k, chr(34))}: {_flow_item(v)}" for k, v in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow_item, value)) + "]"
    return dump(value, '"') if isinstance(value, str) and dump(value) != value else dump(value)


def _flow_item(value: object) -> str:
    text = _inline(value)
    bare = isinstance(value, str) and not text.startswith('"')
    return json.dumps(value, ensure_ascii=False) if bare else text


def _already_is(entry: str, value: object) -> bool:
    with suppress(yaml.YAMLError, ValueError, TypeError, AttributeError, KeyError):
        if not any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(entry)):
            [old] = yaml.safe_load(entry).values()
            # Through JSON, so that a date equals its text and 1 does not equal true.
            return json.dumps(old, default=str) == json.dumps(value)
    return False


def _comment(text: str, old: Property, end: int) -> str:
    """What follows a one-line value, or a key whose value starts on the next line."""
    first_line, _, more = text[old.key_end : end - 1].partition("\n")
    rest = first_line.partition(":")[2] if more else text[old.end : end - 1]
    return rest.rstrip("\r") if rest.lstrip().startswith("#") else ""


def _line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def _invalid(problem: str, frontmatter: Frontmatter) -> VaultError:
    cause = one_line(frontmatter.fault or "", 200)
    return VaultError("invalid_frontmatter", f"{problem}: {cause}. Use op edit instead.")
