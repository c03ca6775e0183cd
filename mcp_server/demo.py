"""Plays the loop on a throwaway vault: a client saves, another finds, the owner reviews and undoes.

Two library calls stand in for the clients. The owner's commands are the real ones.
"""

import subprocess
import sys

from mcp_server import open_vault
from projector.plumbing.private import temporary_folder

_NOTE = "decisions/db.md"
_KEPT = "# Database\n\nWe use SQLite.\n"
_REASON = "이유: 서버를 따로 두지 않아도 된다.\n"


def play(page: str) -> None:
    with temporary_folder() as home, open_vault(home=home) as vault:

        def journal(*arguments: str) -> None:
            print(f"\n$ journal {' '.join(arguments)}", flush=True)
            command = [sys.executable, "-m", "mcp_server", *arguments, "--home", str(home)]
            subprocess.run(command, check=True)

        saved = vault.save(_NOTE, _KEPT + _REASON, reason="Record the database", client="codex")
        print(f"Codex saves a decision: {saved.status}, {saved.commit}")
        print("\nClaude Code searches for 'which database?':")
        print(vault.search("which database?").hits[0].text)
        tidied = vault.save(
            _NOTE, _KEPT, replace=True, reason="Tidy the note", client="claude-code"
        )
        print(f"\nClaude Code tidies the note, and drops a line: {tidied.status}, {tidied.commit}")
        journal("review", "--output", page)
        journal("undo", (tidied.commit or "")[:7], "--apply")
        journal("blame", _NOTE)


if __name__ == "__main__":
    play(sys.argv[1])
