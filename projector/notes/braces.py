"""Edits frontmatter that stands in braces, as JSON does. JSON stays JSON."""

import json
import re
from contextlib import suppress

import yaml

from projector.notes.frontmatter import Frontmatter, Property

# JSON leaves these as they are; YAML forbids them or takes them for line breaks.
_UNWRITABLE = re.compile(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def as_json(value: object, indent: str | None = None) -> str:
    """Reads the same as JSON and as YAML."""
    text = json.dumps(value, ensure_ascii=False, indent=indent, default=str)
    return _UNWRITABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def value_of(text: str, old: Property) -> object:
    """Raises ValueError for one that only makes sense in its place, such as an alias."""
    written = text[old.key_end : old.end].partition(":")[2]
    with suppress(ValueError):
        return json.loads(written)
    try:
        if not any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(written)):
            return yaml.safe_load(written)
    except (yaml.YAMLError, TypeError, AttributeError, KeyError):
        pass
    raise ValueError("The value cannot be read on its own.")


def set_in_braces(
    text: str, frontmatter: Frontmatter, old: Property | None, key: str, value: object
) -> str:
    """None removes the key. A new one goes last, laid out like the one before it."""
    assert frontmatter.braces is not None
    properties = frontmatter.properties
    if value is None:
        return _removed(text, properties, old) if old else text
    if old:
        return _replaced(text, old, value)
    entry = f"{as_json(key)}: {as_json(value)}"
    if not properties:
        return text[: frontmatter.braces + 1] + entry + text[frontmatter.braces + 1 :]
    last = properties[-1]
    return f"{text[: last.end]},{_margin(text, last) or ' '}{entry}{text[last.end :]}"


def _replaced(text: str, old: Property, value: object) -> str:
    with suppress(ValueError):
        if as_json(value_of(text, old)) == as_json(value):
            return text
    margin, written = _margin(text, old), as_json(value)
    if margin and "\n" in text[old.key_end : old.end]:
        written = as_json(value, margin.lstrip("\r\n") or "  ").replace("\n", margin)
    return f"{text[: old.key_end]}: {written}{text[old.end :]}"


def _removed(text: str, properties: tuple[Property, ...], old: Property) -> str:
    if comma := re.compile(r"\s*,\s*").match(text, old.end):
        return text[: old.start] + text[comma.end() :]
    before = text[: old.start].rstrip()
    if len(properties) > 1 and text[properties[-2].end : len(before)].strip() != ",":
        return text[: old.start] + text[old.end :]  # A comment stands between them.
    return before.removesuffix(",") + text[old.end :]


def _margin(text: str, entry: Property) -> str:
    """The line break and indent before a key that starts its line."""
    line = text.rfind("\n", 0, entry.start)
    if text[line : entry.start].strip():
        return ""
    return text[line - text.endswith("\r", 0, line) : entry.start]
