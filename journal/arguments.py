"""Takes arguments as they were meant, in the forms that models and their clients send."""

from contextlib import suppress

from pydantic_core import from_json


def decoded(value: object, kind: type) -> object:
    """The list or mapping that `value` spells, if it was sent as JSON text. Otherwise `value`."""
    if isinstance(value, str):
        with suppress(ValueError, TypeError):
            if isinstance(parsed := from_json(value), kind):
                return parsed
    return value


def as_texts(value: object) -> object:
    """One text stands for a list of one. `[2026]` and `[[a]]` are names, not lists of texts."""
    if not isinstance(value, str):
        return value
    parsed = decoded(value, list)
    return parsed if isinstance(parsed, list) and all(type(p) is str for p in parsed) else [value]
