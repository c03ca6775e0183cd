from journal.text import counted
from mcp_server.cli.command import Json, exit_code, open_vault
from mcp_server.cli.progress import ProgressLine
from mcp_server.settings import Settings


def rebuild(settings: Settings, as_json: Json = False) -> int:
    """Rebuild a lost or corrupt journal from the receipts in history.

    On a sound journal it takes in other machines' writes, so that replay can bring those back too.
    A corrupt journal is renamed, never deleted. Nothing is written to the remote.
    Exits 1 if it left a write out, and 4 if the remote's history could not be read.

    \b
    Examples:
      journal rebuild
    """
    from mcp_server.cli.show import say, show_json

    with open_vault(settings) as vault:
        result = vault.rebuild(progress=ProgressLine())
    code = exit_code(missing=result.left_out, unchecked=result.warning)
    if as_json:
        show_json(result)
        return code
    if result.warning:
        say(result.warning)
    if result.set_aside:
        saved = counted(result.salvaged, "request")
        say(f"The corrupt journal is now {result.set_aside}; {saved} could be copied from it.")
    say(f"Took in {counted(result.adopted, 'write')}; the journal already had {result.known:,}.")
    if result.lost:
        say(f"The remote lacks {counted(result.lost, 'write')} that the mirror has: journal replay")
    for commit in result.left_out:
        say(f"Left out {commit}: its receipt is altered, or its ID is another request's here.")
    return code
