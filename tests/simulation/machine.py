"""One home, and the launches that share it."""

import shutil
import sqlite3
from contextlib import closing, contextmanager, nullcontext

from journal.store import Journal
from mcp_server.home.settings import Settings
from mcp_server.vault import Vault
from projector.launch import Launch
from projector.mirror.branch import Branch
from projector.mirror.mirror import Mirror
from projector.write.carry import expand
from tests.simulation.editor import Editor
from tests.simulation.remote import FaultyRemote
from tests.simulation.scheduler import MachineClock, Task

LAUNCHES = {"plain": {}, "read-only": {"read_only": True}, "protected": {"protect": ["rules.md"]}}
SPELLINGS = (None, "main")
"""Without and with `--branch`. Both name the host's one branch."""


class PausingJournal(Journal):
    @contextmanager
    def deciding(self):
        Task.pause()
        if (call := Task.current().call).began is None:
            call.began = self.oracle.steps
        with super().deciding() as transaction:
            yield transaction


def expand_then_begin(launch, carry):
    """A carry first checks the request that it names. Its own write reaches the journal later."""
    expanded = expand(launch, carry)
    Task.current().call.began = None
    return expanded


class UnqueuedLaunch(Launch):
    """Turns give fairness alone, and a writer may go on without one. They would hide races."""

    def turn(self):
        return nullcontext(False)


class Machine:
    def __init__(self, world, home, empty_journal):
        self.world, self.home, self.empty_journal = world, home, empty_journal
        self.journal_file = home / "journals" / "vault.db"
        self.export = home.with_name(f"{home.name} export")
        self.editor = Editor(home.with_name(f"{home.name} notes"))
        self.clock = MachineClock(world.clock)
        self._parts = {}
        self.lose_journal()

    def vault(self, launch, spelling):
        if spelling not in self._parts:
            world, branch = self.world, Branch(spelling, self.journal_file.with_suffix(".branch"))
            journal = PausingJournal(self.journal_file, branch.journal_names, self.clock.now)
            journal.oracle = world.oracle
            mirror = Mirror(self.home / "cache", FaultyRemote(world), branch, self.clock, 15)
            self._parts[spelling] = journal, mirror
        settings = Settings(home=self.home, allow_restructure=True, **LAUNCHES[launch])
        return Vault(
            settings,
            UnqueuedLaunch(
                *self._parts[spelling],
                settings.permissions,
                settings.timeout,
                reply_limit=settings.reply_limit,
            ),
        )

    def close(self):
        """The next call starts from what is on the disk."""
        if witness := self.world.oracle.witnesses.get(self.home.name):
            witness.close()
        while self._parts:
            for part in self._parts.popitem()[1]:
                part.close()

    def lose_cache(self):
        self._remove(self.home / "cache")

    def lose_journal(self):
        """An empty one takes its place, which saves running the migrations."""
        self._remove(self.journal_file.parent)
        self.journal_file.parent.mkdir(parents=True)
        shutil.copy(self.empty_journal, self.journal_file)

    def damage_journal(self):
        """It fails its integrity check, though every event can still be read."""
        self.close()
        with closing(sqlite3.connect(self.journal_file)) as journal, journal:
            journal.execute("INSERT INTO blobs (id, content) VALUES (?, x'00')", ["0" * 40])

    def _remove(self, folder):
        self.close()
        if folder.exists():
            shutil.rmtree(folder)
