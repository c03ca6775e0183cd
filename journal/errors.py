"""The one exception that reaches users."""

import errno


class VaultError(Exception):
    """A failure with a stable `code` and a `message` that says what to do."""

    lasting = True
    """Whether trying again at once would fail in the same way."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


def disk_full(where: object) -> VaultError:
    return VaultError("disk_full", f"The disk that holds {where} is full. Free some space.")


def not_utf8(name: str) -> VaultError:
    return VaultError(
        "not_utf8",
        f"{name} is not UTF-8 text. Save it as UTF-8 in an editor, or in PowerShell write it with "
        "Set-Content -Encoding UTF8.",
    )


def explained(error: VaultError | OSError) -> VaultError:
    return error if isinstance(error, VaultError) else file_error(error)


def file_error(error: OSError) -> VaultError:
    where = error.filename or "the vault's files"
    if error.errno in (errno.ENOSPC, errno.EFBIG):
        return disk_full(where)
    return VaultError(
        "file_error",
        f"Cannot use {where}: {error.strerror or error}. Check the path and its permissions.",
    )
