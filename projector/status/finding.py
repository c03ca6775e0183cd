"""Something that may be wrong with a note: a write's warning, or a problem in lint."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    code: str
    path: str
    message: str
