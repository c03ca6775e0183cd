"""Gives a process that was started with a stripped environment its Windows user's variables."""

import os
import sys

_TOKEN_QUERY_AND_DUPLICATE = 0x0008 | 0x0002
# Without the first no socket opens, so asyncio cannot even be imported. Without the second there
# is no home, for us or for the keyring. Without the third, ssh.exe exits without a word.
_NEEDED = ("SYSTEMROOT", "USERPROFILE", "PROGRAMDATA")


def restore_environment() -> None:
    """A variable that is set stays as it is, unless it is a needed one and empty."""
    if sys.platform == "win32" and not all(map(os.environ.get, _NEEDED)):
        for name, value in _user_variables().items():
            if not os.environ.setdefault(name, value) and name.upper() in _NEEDED:
                os.environ[name] = value


def _user_variables() -> dict[str, str]:
    """What Windows would give a program that this user starts from the desktop."""
    variables: dict[str, str] = {}
    if sys.platform == "win32":
        import ctypes

        token, block, own_process = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p(-1)
        windows = ctypes.windll
        if not windows.advapi32.OpenProcessToken(
            own_process, _TOKEN_QUERY_AND_DUPLICATE, ctypes.byref(token)
        ):
            return variables
        if windows.userenv.CreateEnvironmentBlock(ctypes.byref(block), token, False):
            address = block.value or 0
            while entry := ctypes.wstring_at(address):
                address += len(entry.encode("utf-16-le", "surrogatepass")) + 2
                name, _, value = entry.partition("=")
                if name:
                    variables[name] = value
            windows.userenv.DestroyEnvironmentBlock(block)
        windows.kernel32.CloseHandle(token)
    return variables
