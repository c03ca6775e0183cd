"""Where tokens come from."""

import os
from typing import Literal


def token(access: Literal["read", "write"]) -> str | None:
    return os.environ.get("JOURNAL_TOKEN", "").strip() or None
