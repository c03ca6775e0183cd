"""Keeps other users out of a home that was made readable, by an earlier release or by hand."""

import logging
from pathlib import Path

from projector.plumbing.private import make_private

log = logging.getLogger(__name__)

_OURS = {"cache", "config.toml", "journals", "limits", "logs", "unfinished-init.toml", "vault.git"}


def secure_home(home: Path) -> None:
    """A folder that holds other things too, such as /tmp, keeps its own mode."""
    if not home.is_dir():
        return
    names = {entry.name for entry in home.glob("*")}
    for path in [home] * (names <= _OURS) + [home / name for name in names & _OURS]:
        try:
            make_private(path)
        except FileNotFoundError:
            pass
        except OSError as error:  # Some file systems have no modes. The notes must still open.
            log.warning("%s could not be made private: %s", path, error.strerror)
