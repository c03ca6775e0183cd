from mcp_server.cli.command import Apply, Json, exit_code, open_vault
from mcp_server.cli.progress import ProgressLine
from mcp_server.settings import Settings


def purge(settings: Settings, apply: Apply = False, as_json: Json = False) -> int:
    """Forget commits that you rewrote out of the branch. Previews unless --apply is given.

    Their text goes from this machine's journal, mirror, indexes and logs, and no replay or resend
    brings it back. Unsettled requests stay. It never changes the remote. Close the clients first.
    Exits 1 if a request that stays is for one of the purged notes.

    \b
    Examples:
      journal purge
      journal purge --apply
    """
    from mcp_server.cli.show import say, show_json, show_table

    with open_vault(settings) as vault:
        result = vault.purge(apply=apply, progress=ProgressLine())
    code = exit_code(missing=apply and result.remaining)
    if as_json:
        show_json(result)
        return code
    show_table(
        ["commit", "by", "reason"], ([c.commit[:10], c.by, c.reason] for c in result.commits)
    )
    kinds = {"saved once": result.requests, "never saved": result.failed, "kept": result.kept}
    show_table(["request", "is"], ([i, kind] for kind, ids in kinds.items() for i in ids))
    say(result.message)
    if result.remaining:
        say(f"For the same notes, so they may hold that text: {', '.join(result.remaining)}.")
    return code
