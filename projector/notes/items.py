"""Adds and removes the items of a frontmatter list, in the list's own style."""

import re
from collections.abc import Mapping

import yaml

from journal.errors import VaultError
from journal.request import items_of
from journal.text import composed, folded, quoted
from projector.notes.braces import as_json, value_of
from projector.notes.edits import line_ending
from projector.notes.frontmatter import Property, find_frontmatter, yaml_events
from projector.notes.properties import inline, set_properties

_TAG_KEYS = ("tags", "tag")
_TYPED = r"-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]+)?|true|false"


def change_items(text: str, add: Mapping[str, object], remove: Mapping[str, object]) -> str:
    """Adds, then removes. An item that is already present, or absent, changes nothing."""
    for adding, wanted in ((True, add), (False, remove)):
        for key, value in wanted.items():
            for item in items_of(value):
                text = _changed(text, key, item, adding)
    return text


def _changed(text: str, key: str, item: object, adding: bool) -> str:
    frontmatter = find_frontmatter(text)
    properties = frontmatter.properties if frontmatter else ()
    # This raises what setting the key would: for invalid YAML, a repeated key, a shared anchor.
    fresh = set_properties(text, {key: [item]})
    old = next((p for p in properties if composed(p.key) == composed(key)), None)
    if old is None:
        return fresh if adding else text
    if frontmatter and frontmatter.braces is not None:
        return _changed_in_braces(text, old, item, adding)
    start, end = text.rfind("\n", 0, old.start) + 1, text.index("\n", old.end) + 1
    entry = text[start:end]
    _, _, _, _, first, *events = yaml_events(entry)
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
        entry = _added(entry, first, scalars, item, line_ending(text))
    else:
        for index in reversed(found):
            entry = _removed(entry, bool(first.flow_style), scalars, index)
    result = text[:start] + entry + text[end:]
    after = find_frontmatter(result)
    if not after or after.fault or len(after.properties) != len(properties):
        raise _not_a_list(key)
    return result


def _changed_in_braces(text: str, old: Property, item: object, adding: bool) -> str:
    try:
        value = value_of(text, old)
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


def _added(
    entry: str,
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
        return entry[:at] + written + entry[at:]
    start, end = _span(items[-1])
    margin = entry[entry.rfind("\n", 0, start) + 1 : start]
    if not opening.flow_style:
        dash = re.findall(r"^ *- +", entry, re.M)
        return f"{entry}{dash[0] if dash else '  - '}{written}{newline}"
    tight = len(items) > 1 and entry[_span(items[-2])[1] : start] == ","
    gap = newline + margin if not margin.strip() else "" if tight else " "
    return f"{entry[:end]},{gap}{written}{entry[end:]}"


def _removed(entry: str, flow: bool, items: list[yaml.ScalarEvent], index: int) -> str:
    """Uses no place after the item's own end, so that several can be removed from the last on."""
    start, end = _span(items[index])
    if not flow:
        dash = entry.rindex("-", 0, start)
        return entry[: entry.rfind("\n", 0, dash) + 1] + entry[entry.index("\n", end - 1) + 1 :]
    if comma := re.match(r"\s*,\s*", entry[end:]):
        return entry[:start] + entry[end + comma.end() :]
    return entry[: _span(items[index - 1])[1]] + entry[end:]


def _not_a_list(key: str) -> VaultError:
    return VaultError(
        "invalid_frontmatter",
        f"{quoted(key)} is not a plain list. Set it whole with properties, or use op edit.",
    )
