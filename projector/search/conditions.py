"""A parsed filter."""

from collections.abc import Callable
from dataclasses import dataclass

from pydantic_core import SchemaValidator, core_schema

from projector.language import periods


class Regex:
    """Rust's engine runs it, in linear time. Python's `re` could take for ever on a user's."""

    def __init__(self, pattern: str) -> None:
        schema = core_schema.str_schema(pattern=f"(?i){pattern}", regex_engine="rust-regex")
        self.finds: Callable[[str], bool] = SchemaValidator(schema).isinstance_python


@dataclass(frozen=True)
class Condition:
    operator: str
    value: str


@dataclass(frozen=True)
class Matching:
    """The path, the file name, a tag or a task has the pattern."""

    operator: str
    regex: Regex


@dataclass(frozen=True)
class HasTask:
    operator: str
    wanted: "Filter"
    """What must be true of one and the same task."""


@dataclass(frozen=True)
class ChangedIn:
    period: periods.Period


@dataclass(frozen=True)
class HasProperty:
    key: str
    comparison: str = ""
    """Empty if any value will do."""
    value: str | float | Regex = ""


@dataclass(frozen=True)
class Not:
    part: "Filter"


@dataclass(frozen=True)
class AllOf:
    parts: tuple["Filter", ...]


@dataclass(frozen=True)
class AnyOf:
    parts: tuple["Filter", ...]


Filter = Condition | Matching | HasTask | ChangedIn | HasProperty | Not | AllOf | AnyOf
