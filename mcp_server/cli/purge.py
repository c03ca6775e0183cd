from mcp_server.cli.command import Apply, Json, open_vault
from mcp_server.cli.progress import ProgressLine
from mcp_server.settings import Settings


def purge(settings: Settings, apply: Apply = False, as_json: Json = False) -> int:
    """Forget commits that you rewrote out of the branch. Previews unless --apply is given.

    Their text goes from this machine's journal, mirror, indexes and logs, and no replay or resend
    brings it back. Unsettled requests stay. It never changes the remote. Close the clients first.

    \b
    Examples:
      journal purge
      journal purge --apply
    """
    from mcp_server.cli.show import say, show_json, show_table

    with open_vault(settings) as vault:
        result = vault.purge(apply=apply, progress=ProgressLine())
    if as_json:
        show_json(result)
        return 0
    show_table(
        ["commit", "by", "reason"], ([c.commit[:10], c.by, c.reason] for c in result.commits)
    )
    kinds = {"saved once": result.requests, "never saved": result.failed, "kept": result.kept}
    show_table(["request", "is"], ([i, kind] for kind, ids in kinds.items() for i in ids))
    say(result.message)
    return 0
