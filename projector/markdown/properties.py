"""Edits properties and their list items by splicing, so that all other bytes stay as they were."""

import json
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime

import yaml

from journal.errors import VaultError
from journal.request import items_of
from journal.text import composed, folded, one_line, quoted
from projector.markdown.document import LONE_CR, body_start
from projector.markdown.edits import line_ending
from projector.markdown.frontmatter import Frontmatter, Property, find_frontmatter, yaml_events

# PyYAML reads these as text, but Obsidian follows YAML 1.2 and reads them as numbers.
_NUMBER = re.compile(r"[-+]?(?:0o[0-7]+|(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?)")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:T[0-9]{2}:[0-9]{2}:[0-9]{2})?")
# JSON leaves these as they are; YAML forbids them or takes them for line breaks.
_UNWRITABLE = re.compile(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_TAG_KEYS = ("tags", "tag")
_TYPED = r"-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]+)?|true|false"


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
        lines = ["---", *_key_lines(_scalar(key), value, "", ""), "---", ""]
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
        case [] | [_] as found if frontmatter.opening_brace is not None:
            return _set_in_braces(text, frontmatter, next(iter(found), None), key, value)
        case []:
            start = end = frontmatter.end
            lines = [] if value is None else _key_lines(indent + _scalar(key), value, indent, "")
        case [old]:
            start, end = _line_start(text, old.start), text.index("\n", old.end) + 1
            if value is not None and _already_is(text[start:end], value):
                return text
            name, comment = text[start : old.key_end], _comment(text, old, end)
            lines = [] if value is None else _key_lines(name, value, indent, comment)
        case _:
            raise VaultError(
                "invalid_frontmatter", f"The key {quoted(key)} appears twice. Use op edit on it."
            )
    return text[:start] + "".join(line + newline for line in lines) + text[end:]


def _key_lines(name: str, value: object, indent: str, comment: str) -> list[str]:
    if isinstance(value, list | dict) and value:
        return [f"{name}:{comment}", *(f"{indent}  {line}" for line in _block(value))]
    return [f"{name}: {inline(value)}{comment}"]


def _block(value: object) -> list[str]:
    if isinstance(value, dict) and value:
        return [line for k, v in value.items() for line in _key_lines(_scalar(k), v, "", "")]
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


def _already_is(source: str, value: object) -> bool:
    with suppress(yaml.YAMLError, ValueError, TypeError, AttributeError, KeyError):
        if not any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(source)):
            [old] = yaml.safe_load(source).values()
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


def as_json(value: object, indent: str | None = None) -> str:
    """JSON that a YAML parser reads as the same value."""
    text = json.dumps(value, ensure_ascii=False, indent=indent, default=str)
    return _UNWRITABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def _value_of(text: str, old: Property) -> object:
    """Raises ValueError for a value that depends on the rest of the YAML, such as an alias."""
    written = text[old.key_end : old.end].partition(":")[2]
    with suppress(ValueError):
        return json.loads(written)
    try:
        if not any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(written)):
            return yaml.safe_load(written)
    except (yaml.YAMLError, TypeError, AttributeError, KeyError):
        pass
    raise ValueError("The value cannot be read on its own.")


def _set_in_braces(
    text: str, frontmatter: Frontmatter, old: Property | None, key: str, value: object
) -> str:
    """For frontmatter in braces; JSON stays JSON. A new key is laid out like the one before it."""
    assert frontmatter.opening_brace is not None
    properties = frontmatter.properties
    if value is None:
        return _without_key(text, properties, old) if old else text
    if old:
        return _with_value(text, old, value)
    pair = f"{as_json(key)}: {as_json(value)}"
    if not properties:
        return text[: frontmatter.opening_brace + 1] + pair + text[frontmatter.opening_brace + 1 :]
    last = properties[-1]
    return f"{text[: last.end]},{_margin(text, last) or ' '}{pair}{text[last.end :]}"


def _with_value(text: str, old: Property, value: object) -> str:
    with suppress(ValueError):
        if as_json(_value_of(text, old)) == as_json(value):
            return text
    margin, written = _margin(text, old), as_json(value)
    if margin and "\n" in text[old.key_end : old.end]:
        written = as_json(value, margin.lstrip("\r\n") or "  ").replace("\n", margin)
    return f"{text[: old.key_end]}: {written}{text[old.end :]}"


def _without_key(text: str, properties: tuple[Property, ...], old: Property) -> str:
    if comma := re.compile(r"\s*,\s*").match(text, old.end):
        return text[: old.start] + text[comma.end() :]
    before = text[: old.start].rstrip()
    if len(properties) > 1 and text[properties[-2].end : len(before)].strip() != ",":
        return text[: old.start] + text[old.end :]  # A comment stands between them.
    return before.removesuffix(",") + text[old.end :]


def _margin(text: str, item: Property) -> str:
    """The line break and indent before a key that starts its line."""
    line = text.rfind("\n", 0, item.start)
    if text[line : item.start].strip():
        return ""
    return text[line - text.endswith("\r", 0, line) : item.start]


def change_items(text: str, add: Mapping[str, object], remove: Mapping[str, object]) -> str:
    """Adds, then removes, in the list's own style. What is so already changes nothing."""
    for adding, wanted in ((True, add), (False, remove)):
        for key, value in wanted.items():
            for item in items_of(value):
                text = _change_item(text, key, item, adding)
    return text


def _change_item(text: str, key: str, item: object, adding: bool) -> str:
    frontmatter = find_frontmatter(text)
    properties = frontmatter.properties if frontmatter else ()
    # This raises what setting the key would: for invalid YAML, a repeated key, a shared anchor.
    fresh = set_properties(text, {key: [item]})
    old = next((p for p in properties if composed(p.key) == composed(key)), None)
    if old is None:
        return fresh if adding else text
    if frontmatter and frontmatter.opening_brace is not None:
        return _change_item_in_braces(text, old, item, adding)
    start, end = text.rfind("\n", 0, old.start) + 1, text.index("\n", old.end) + 1
    source = text[start:end]
    _, _, _, _, first, *events = yaml_events(source)
    nodes = [event for event in events if isinstance(event, yaml.NodeEvent)]
    scalars = [event for event in nodes if isinstance(event, yaml.ScalarEvent)]
    wanted = _identity(key, item if isinstance(item, str) else inline(item))
    if isinstance(first, yaml.ScalarEvent):
        values = [value for value in old.values if value]
        if key.lower() in _TAG_KEYS:
            values = re.findall(r"[^,\s]+", " ".join(values))
        kept: list[object] = [value for value in values if _identity(key, value) != wanted]
        if (len(kept) < len(values)) == adding:
            return text
        if kept and not first.style and re.fullmatch(_TYPED, first.value):
            kept = [yaml.safe_load(first.value)]
        return set_properties(text, {key: [*kept, item] if adding else kept})
    if not isinstance(first, yaml.SequenceStartEvent) or nodes != scalars:
        raise _not_a_list(key)
    found = [n for n, event in enumerate(scalars) if _identity(key, event.value) == wanted]
    if bool(found) == adding:
        return text
    if not adding and len(found) == len(scalars):
        return set_properties(text, {key: []})
    if adding:
        source = _with_item(source, first, scalars, item, line_ending(text))
    else:
        for index in reversed(found):
            source = _without_item(source, bool(first.flow_style), scalars, index)
    result = text[:start] + source + text[end:]
    after = find_frontmatter(result)
    if not after or after.fault or len(after.properties) != len(properties):
        raise _not_a_list(key)
    return result


def _change_item_in_braces(text: str, old: Property, item: object, adding: bool) -> str:
    try:
        value = _value_of(text, old)
    except ValueError:
        raise _not_a_list(old.key) from None
    items = items_of(value or None if isinstance(value, str) else value)
    if isinstance(value, str) and old.key.lower() in _TAG_KEYS:
        items = re.findall(r"[^,\s]+", value)
    if any(isinstance(other, list | dict) for other in items):
        raise _not_a_list(old.key)
    wanted, *present = (
        _identity(old.key, one if isinstance(one, str) else inline(one)) for one in (item, *items)
    )
    if (wanted in present) == adding:
        return text
    kept = [other for other, name in zip(items, present, strict=True) if name != wanted]
    return set_properties(text, {old.key: [*kept, item] if adding else kept})


def _identity(key: str, value: str) -> str:
    return folded(value).removeprefix("#") if key.lower() in _TAG_KEYS else composed(value)


def _span(event: yaml.Event) -> tuple[int, int]:
    assert event.start_mark and event.end_mark
    return event.start_mark.index, event.end_mark.index


def _with_item(
    source: str,
    opening: yaml.SequenceStartEvent,
    items: list[yaml.ScalarEvent],
    item: object,
    newline: str,
) -> str:
    written, style = inline(item), items[-1].style if items else None
    if isinstance(item, str):
        if style == "'" and item.isprintable():
            written = "'" + item.replace("'", "''") + "'"
        elif style == '"' or (opening.flow_style and re.search(r"[][{},:?]", item)):
            written = as_json(item)
    if not items:
        at = _span(opening)[1]
        return source[:at] + written + source[at:]
    start, end = _span(items[-1])
    margin = source[source.rfind("\n", 0, start) + 1 : start]
    if not opening.flow_style:
        dash = re.findall(r"^ *- +", source, re.M)
        return f"{source}{dash[0] if dash else '  - '}{written}{newline}"
    tight = len(items) > 1 and source[_span(items[-2])[1] : start] == ","
    gap = newline + margin if not margin.strip() else "" if tight else " "
    return f"{source[:end]},{gap}{written}{source[end:]}"


def _without_item(source: str, flow: bool, items: list[yaml.ScalarEvent], index: int) -> str:
    """Later items' offsets are not used, so several can be removed, starting with the last."""
    start, end = _span(items[index])
    if not flow:
        dash = source.rindex("-", 0, start)
        return source[: source.rfind("\n", 0, dash) + 1] + source[source.index("\n", end - 1) + 1 :]
    if comma := re.match(r"\s*,\s*", source[end:]):
        return source[:start] + source[end + comma.end() :]
    return source[: _span(items[index - 1])[1]] + source[end:]


def _not_a_list(key: str) -> VaultError:
    return VaultError(
        "invalid_frontmatter",
        f"{quoted(key)} is not a plain list. Set it whole with properties, or use op edit.",
    )
