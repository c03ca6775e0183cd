"""What can happen next in a history.

To add a step, write a function of the world and a machine's name, and give it a weight in `STEPS`
or `DISTURBANCES`. A new kind of call also needs a line in `calls.py`.
"""

from unittest.mock import patch

from projector.git import repack
from tests.simulation.machine import LAUNCHES
from tests.simulation.oracle import require
from tests.simulation.requests import make_request
from tests.simulation.scheduler import Task


def new_write(world, machine, request_id=None):
    number = len(world.requests)
    world.requests.append(make_request(world.rng, world.host, number, request_id or f"id-{number}"))
    world.start("write", machine, world.requests[-1], _launch(world))


def reuse_an_id(world, machine):
    new_write(world, machine, world.requests[-1]["request_id"])


def resend(world, machine):
    world.start("write", machine, world.rng.choice(world.requests[-2:]), _launch(world))


def ask_status(world, machine):
    world.start("status", machine, world.rng.choice(world.requests[-3:]), _launch(world))


def carry(world, machine):
    """Carries a request that this journal has concluded, often one that was carried before."""
    witness = world.oracle.witnesses[machine]
    firsts = [
        i for i in witness.requests if witness.count(i, "concluded") and len(witness.held(i)) == 1
    ]
    if not firsts or witness.has_shared_id():
        return
    first, number = world.rng.choice(firsts[-2:]), len(world.oracle.origins)
    request = {
        "request_id": f"carry-{number}",
        "base_commit": world.host.head,
        "reason": f"carry {number}",
        "changes": witness.held(first)[0]["changes"],
        "changes_from": first,
    }
    world.oracle.on_carry(request["request_id"], first)
    for _ in range(world.rng.choice([1, 1, 2])):
        world.start("write", machine, request)


def overtake_and_carry(world, machine):
    new_write(world, machine)
    person_acts(world, machine)
    world.drain()
    carry(world, machine)
    carry(world, machine)


def dismiss(world, machine):
    """Strands a write, and takes an unsaved request off the list."""
    world.drain()
    new_write(world, machine)
    [task] = world.tasks
    while (
        not task.done
        and task.call.request["request_id"] not in world.oracle.witnesses[machine].requests
    ):
        world.advance(task)
    if not task.done:
        world.kill(task)
    person_acts(world, machine)
    with world.calm():
        for row in [r for r in world.complete("overview", machine).requests if r.unsaved][:1]:
            world.complete("dismiss", machine, {"request_id": row.request_id})
            rows = world.complete("overview", machine).requests
            assert not any(r.unsaved and r.request_id == row.request_id for r in rows)
            world.oracle.on_dismissed(row.request_id)
            world.note("dismissed")


def outage(world, machine):
    """Writes get no answer or cannot leave, while the clock jumps. Then someone else commits."""
    for _ in range(world.rng.choice([1, 2, 3])):
        with world.only_fault(world.rng.choice(["drop", "offline"])):
            new_write(world, machine)
            world.drain()
        world.set_clock(machine)
    person_acts(world, machine)
    retry(world, machine)


def retry(world, machine):
    """Often killed halfway, and at times run twice at once."""
    world.drain()
    world.complete("retry", machine, crash_rate=0.05)
    for _ in range(world.rng.choice([0, 1, 2])):
        world.start("retry", machine)


def lose_the_cache_in_doubt(world, machine):
    """An attempt is still on its way when the cache goes, and the next fetches lag."""
    world.drain()
    person_acts(world, machine)
    with world.only_fault("late"):
        new_write(world, machine)
        world.drain()
    lose_the_cache(world, machine)
    with (
        world.only_fault("lag"),
        patch.object(world.host, "recent", world.host.recent[-2:][:1]),
    ):
        world.complete("status", machine, world.requests[-1])


def do_as_status_says(world, machine):
    """The owner runs the command that the overview names. The network must be calm."""
    overview, held = world.complete("overview", machine), set()
    if "`journal sync`" in overview.message:
        rows = world.complete("sync", machine, {"folder": None}).requests
        held = {row.request_id for row in rows if row.code == "held"}
        overview = world.complete("overview", machine)
    rows = overview.requests
    unsaved = {row.request_id for row in rows if row.unsaved}
    undetermined = {row.request_id for row in rows if row.status == "undetermined"}
    world.oracle.on_owner_done(machine, unsaved, undetermined, held)


def undo(world, machine):
    """Of a client's write or a person's commit, at times from both machines at once."""
    commit = world.rng.choice(world.host.history()[-3:])
    if world.host.versions[commit].parents:
        for name in world.rng.choice([[machine], [machine], list(world.machines)]):
            world.start("undo", name, {"commit": commit})


def check_in(world, machine):
    """The owner adds a line to a note of the export, and checks in until that is done."""
    folder = world.machines[machine].export
    with world.calm():
        if not folder.exists():
            world.complete("export", machine)
    if notes := sorted(folder.glob("[a-c].md")):
        note = world.rng.choice(notes)
        line = b"typed %d" % len(world.trace) + (b"\r\n" if b"\r" in note.read_bytes() else b"\n")
        note.write_bytes(note.read_bytes().replace(b"See [[", line + b"See [["))
    if world.rng.random() < 0.5:
        new_write(world, world.rng.choice(list(world.machines)))
    world.complete("checkin", machine, crash_rate=0.05)
    world.start("checkin", machine)


def sync(world, machine):
    """The editor saves between any two of its steps, and it is often killed and run again."""
    editor = world.machines[machine].editor
    world.pause_at_renames()
    with world.calm():
        if not editor.folder.exists():
            world.complete("sync", machine)
    for _ in range(world.rng.choice([1, 2])):
        type_a_line(world, machine)
        world.rng.choice([new_write, person_acts])(world, world.rng.choice(list(world.machines)))
        world.drain()
        task, kill_rate = world.start("sync", machine), world.rng.choice([0, 0.02, 0.05])
        while not task.done:
            # The moments at which files are being replaced are few, and matter most.
            weight = 6 if any(editor.folder.glob(".*/*")) else 1
            if (roll := world.rng.random()) < kill_rate * weight:
                world.kill(task)
            elif roll > 1 - 0.07 * weight:
                type_a_line(world, machine)
            else:
                world.advance(task)
            editor.look()
            editor.check(world.host)
    world.start("sync", machine)


def type_a_line(world, machine):
    if happened := world.machines[machine].editor.type(world.rng, f"{len(world.trace)} {machine}"):
        world.note(happened)


def sync_to_rest(world, machine):
    """The network must be calm. If its commit was purged, the owner has the folder adopted anew."""
    editor = world.machines[machine].editor
    if not (result := world.complete("sync", machine)):
        (editor.folder / ".journal-export.json").unlink()
        result = world.complete("sync", machine)
    if not result.stopped_by:  # After a force-push, its last request may wait for a replay.
        editor.check_at_rest(world.host, result)
        before = world.host.head, editor.visible()
        world.complete("sync", machine)
        require((world.host.head, editor.visible()) == before, "of sync", "twice is not once")
        world.note("folder at rest")


def force_push_and_purge(world, machine):
    world.drain()
    world.host.force_push(world.rng.choice(world.host.history()[:2]), world.rng.random() < 0.5)
    witness = world.oracle.witnesses[machine]
    witness.being_replaced = True
    with world.calm():
        if not world.complete("purge", machine, crash_rate=0.1):
            assert world.complete("purge", machine), "purge cannot be finished"
    witness.replaced(world.oracle.steps)
    world.machines[machine].close()
    files = (file for file in world.machines[machine].home.rglob("*") if file.is_file())
    world.oracle.on_purged(machine, b"".join(file.read_bytes() for file in files))


def upkeep(world, machine):
    """From now on, contents become deltas and packs are merged, as in an old and large vault."""

    def sweep(*arguments, sweep=repack._sweep):
        world.note("packs merged")
        Task.pause()
        sweep(*arguments)

    def write_pack(*arguments, write=repack.write_pack, **options):
        write(*arguments, **options)
        Task.pause()

    if repack.MERGE_AT > 2:
        for patcher in (
            patch.multiple(repack, MERGE_AT=2, _sweep=sweep, write_pack=write_pack),
            patch.dict("projector.git.packer._SMALLEST", {2: 0, 3: 0}),
            patch("journal.contents._SMALLEST", 0),
        ):
            world.patches.enter_context(patcher)
    new_write(world, machine)


def starting(kind):
    return lambda world, machine: world.start(kind, machine)


def audit(world, machine):
    """With nothing else going on, compares the overview with every request's own status."""
    with world.calm():
        rows = world.complete("overview", machine).requests
        statuses = {
            request_id: world.complete("status", machine, {"request_id": request_id}).status
            for request_id in world.oracle.witnesses[machine].request_ids()
        }
    listed = {row.request_id for row in rows if row.status == "undetermined"}
    world.oracle.on_audit(listed, statuses)


def force_push_and_replay(world, machine):
    world.drain()
    world.host.force_push(world.rng.choice(world.host.history()[:2]), world.rng.random() < 0.5)
    if not world.complete("replay", machine, crash_rate=0.04):
        world.start("replay", machine)


def lose_the_cache(world, machine):
    world.drain()
    world.machines[machine].lose_cache()
    world.note("lost cache")


def lose_the_journal(world, machine):
    world.drain()
    world.machines[machine].lose_journal()
    world.oracle.on_new_journal(machine, world.machines[machine].journal_file)
    world.note("lost journal")
    world.start("rebuild", machine)


def damage_the_journal(world, machine):
    world.drain()
    world.machines[machine].damage_journal()
    world.note("damaged journal")
    _recover(world, machine, "rebuild")


def restore_a_backup(world, machine):
    """The home is lost just after a backup, and perhaps the host's repository with it."""
    world.backup_file.unlink(missing_ok=True)
    with world.calm():
        world.complete("backup", machine)
    world.machines[machine].lose_journal()
    world.machines[machine].lose_cache()
    if world.rng.random() < 0.5:
        world.host.empty()
    _recover(world, machine, "restore")


def _recover(world, machine, kind):
    """Runs a command that replaces the journal. If that is cut short, asks and runs it again."""
    witness = world.oracle.witnesses[machine]
    witness.being_replaced = True
    # Only the default branch can keep two requests under one ID apart.
    spelling = None if kind == "restore" and witness.has_shared_id() else world.spelling()
    head = world.host.head
    if not world.complete(kind, machine, spelling=spelling, crash_rate=0.2):
        # A restore that has changed neither the journal nor the host is as good as not begun.
        if kind == "rebuild" or world.host.head != head or witness.read():
            world.note(f"asked after half a {kind}")
            for request_id in witness.requests:
                world.complete("status", machine, {"request_id": request_id})
        with world.calm():
            assert world.complete(kind, machine, spelling=spelling), f"{kind} cannot be finished"
    world.host.recent = [head for head in world.host.recent if head]
    witness.replaced(world.oracle.steps)


def person_acts(world, _):
    world.note(world.host.person_acts(world.rng))


def crash(world, _):
    world.kill(world.rng.choice(world.tasks))


def late_packet_arrives(world, _):
    packets = world.in_flight
    if packets and world.deliver(packets.pop(world.rng.randrange(len(packets)))):
        world.note("landed late")


def clock_jumps(world, machine):
    world.set_clock(machine)


def renew_tokens(world, _):
    world.expired.clear()


def _launch(world):
    return world.rng.choice(["plain"] * 8 + list(LAUNCHES))


STEPS = {
    new_write: 20,
    resend: 18,
    reuse_an_id: 10,
    ask_status: 10,
    carry: 4,
    overtake_and_carry: 5,
    dismiss: 3,
    outage: 4,
    retry: 2,
    starting("resume"): 2,
    clock_jumps: 2,
    lose_the_cache_in_doubt: 2,
    undo: 5,
    check_in: 4,
    sync: 5,
    force_push_and_purge: 2,
    upkeep: 4,
    person_acts: 6,
    starting("read"): 4,
    starting("overview"): 4,
    starting("preview"): 1,
    starting("replay"): 3,
    force_push_and_replay: 4,
    starting("rebuild"): 1,
    audit: 2,
    lose_the_cache: 3,
    lose_the_journal: 1,
    damage_the_journal: 1,
    restore_a_backup: 2,
}
DISTURBANCES = {person_acts: 2, crash: 1, late_packet_arrives: 2, renew_tokens: 1, clock_jumps: 1}
"""These come while a call is under way."""
