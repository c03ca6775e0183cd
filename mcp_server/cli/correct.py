"""Commands that show what happened to the notes, and put it right."""

from itertools import groupby
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mcp_server.cli.command import CLIENT, Apply, Commit, open_vault
from mcp_server.cli.result import (
    Result,
    of_reply,
)
from mcp_server.cli.show import (
    printable,
    remark,
    say,
    show_diff,
    show_obstacles,
    show_table,
    show_warnings,
)
from mcp_server.home.hints import hinted
from mcp_server.home.settings import Settings
from projector.plumbing.wording import counted, moment


def review(
    settings: Settings,
    folder: Annotated[str | None, Argument(help="Only this folder or note.")] = None,
    since: Annotated[
        str | None, Option(help="2026-03-01, 30d or a commit [7 days, or since the last review].")
    ] = None,
    by: Annotated[str | None, Option(help="A client, author, machine or conversation.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Only write the page, here.")
    ] = None,
) -> Result:
    """Open a page of what the clients wrote, and of what needs you.

    \b
    Examples:
      journal review
      journal review decisions --since 30d --by codex
      journal review --output review.html
    """
    with open_vault(settings) as vault:
        found = vault.review(folder, since=since, by=by, output=output)
        # The page holds note text, so it is kept in the cache, where a purge reaches it.
        page = output or vault.mirror.folder / "review.html"

    def as_text() -> None:
        from mcp_server.review.page import open_page, write_page
        from mcp_server.review.summary import summary

        if output is None:
            write_page(found, settings, page)
        for line in summary(found, settings):
            say(*line)
        opened = output is None and open_page(page)
        say(f"Opened {page}" if opened else f"Open {page} in a browser.")

    return Result(found, as_text)


def undo(
    settings: Settings,
    writes: Annotated[
        list[str] | None, Argument(metavar="[ID]...", help="Requests' IDs, commits, or HEAD.")
    ] = None,
    conversation: Annotated[
        str | None, Option(metavar="ID", help="All the writes of this conversation.")
    ] = None,
    apply: Apply = False,
) -> Result:
    """Take writes back in one new commit. Previews unless --apply is given.

    Later changes stay, also in the same note. If one overlaps, nothing is saved and the exit code
    is 3. Running it again saves nothing.

    \b
    Examples:
      journal undo 4f2a91c
      journal undo 7f3c9d2e-decision 4f2a91c --apply
      journal undo --conversation 9be01c44 --apply
    """
    with open_vault(settings) as vault:
        result = vault.undo(writes or (), conversation=conversation, apply=apply, client=CLIENT)

    def as_text() -> None:
        for target in result.targets:
            say((target.commit[:10], "bold"), f" by {target.by}: {target.reason}")
        show_diff(result.diff)
        show_obstacles(result.overlaps, ("before", "written", "now"))
        show_warnings(result.outcome.warnings if result.outcome else None, settings)
        show_table(["attachment taken back"], ([path] for path in result.attachments))
        say(hinted(settings, result.message))

    if result.action == "hold":
        return Result(result, as_text, "conflict")
    if result.action == "undetermined":
        return Result(result, as_text, "undetermined")
    return Result(result, as_text)


def history(
    settings: Settings,
    path: Annotated[
        str | None, Argument(help="A note, followed through moves, or a folder.")
    ] = None,
    limit: Annotated[int, Option("--limit", "-n", min=1, max=10**9, help="Commits to show.")] = 50,
    since: Annotated[str | None, Option(help="2026-03-01, today, 7d or a commit.")] = None,
    by: Annotated[str | None, Option(help="A client, author, machine or conversation.")] = None,
    text: Annotated[str | None, Option(help="Only commits that added or removed this.")] = None,
    commit: Commit = None,
) -> Result:
    """Show the vault's commits, newest first, with who made them and why.

    \b
    Examples:
      journal history
      journal history --since 7d --by codex
      journal history decisions/db.md -n 200
    """
    with open_vault(settings) as vault:
        found = vault.history(path, since=since, by=by, text=text, commit=commit, limit=limit)

    def as_text() -> None:
        show_table(
            [
                "commit",
                "time",
                "reason",
                "by",
                "machine",
                "conversation",
                "request",
                "lines",
                "notes",
            ],
            (
                [
                    r.commit[:10],
                    r.time,
                    r.reason,
                    r.client or r.author,
                    r.machine,
                    r.conversation,
                    r.request_id or r.problem,
                    r.lines,
                    r.summary,
                ]
                for r in found.commits
            ),
        )
        for row in found.commits:
            for match in row.matches:
                say((row.commit[:10], "dim"), match.text)
        if found.cursor:
            remark("There are older commits; raise --limit to see them.")

    return of_reply(found, settings, as_text)


def diff(
    settings: Settings,
    commit: Annotated[
        str | None, Argument(help="A commit or a request's ID; add ^ for its parent [the head].")
    ] = None,
    since: Annotated[
        str | None, Option(help="The older commit, or a time like 2026-03-01 or 7d [its parent].")
    ] = None,
    path: Annotated[str | None, Option(help="Only this note or folder.")] = None,
) -> Result:
    """Show what a commit changed in the notes, as a unified diff.

    \b
    Examples:
      journal diff 4f2a91c
      journal diff --since 2026-03-01 --path decisions
    """
    with open_vault(settings) as vault:
        found = vault.diff(commit or "", since=since, path=path)
    return of_reply(found, settings, lambda: show_diff(found.diff))


def blame(
    settings: Settings,
    path: Annotated[str, Argument(help="A note.")],
    commit: Commit = None,
) -> Result:
    """Show who wrote each line of a note, when and why, through moves.

    \b
    Examples:
      journal blame decisions/db.md
    """
    with open_vault(settings) as vault:
        found = vault.blame(path, commit=commit)

    def as_text() -> None:
        for _, run in groupby(found.lines, lambda row: row.commit):
            first, *rest = run
            write = first.request_id or first.commit[:10]
            say((f"{moment(first.time)}  {first.by}  {first.reason}  [{write}]", "cyan"))
            # Without styles, which would take ten times as long as finding the lines' commits.
            print(printable("\n".join(f"{row.line:>6}  {row.text}" for row in (first, *rest))))

    return of_reply(found, settings, as_text)


def lint(
    settings: Settings,
    folder: Annotated[str | None, Argument(help="Only the notes under this folder.")] = None,
    commit: Commit = None,
) -> Result:
    """Find broken links and other faults in the notes. Exits 1 if there are any.

    Also finds ambiguous links, missing headings, invalid frontmatter, conflict markers,
    credentials, near copies, notes that supersede each other, and names that Windows cannot hold.

    \b
    Examples:
      journal lint
      journal lint decisions --json
    """
    with open_vault(settings) as vault:
        found = vault.lint(folder, commit=commit)

    def as_text() -> None:
        for problem in found.problems:
            say((problem.path, "bold"), (f" ({problem.code}): ", "dim"), problem.message)
        faulty = counted(len({problem.path for problem in found.problems}), "note")
        result = f"{counted(len(found.problems), 'problem')} in {faulty}"
        checked = counted(found.checked, "note")
        say(f"Checked {checked}: {result if found.problems else 'no problems'}.")

    return of_reply(found, settings, as_text, "failed" if found.problems else "fine")
