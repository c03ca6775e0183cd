"""A real OpenSSH server on loopback that lets the current user in with a throwaway key."""

import contextlib
import os
import shlex
from pathlib import Path

from tests.support.loopback import HOST
from tests.support.service import free_port, program, run, serving

_CONFIG = """\
ListenAddress {host}:{port}
HostKey "{folder}/host_key"
AuthorizedKeysFile "{folder}/client_key.pub"
AllowUsers {user}
AuthenticationMethods publickey
DisableForwarding yes
PermitUserRC no
PidFile none
# The keys are under the temporary folder, which everyone may write to.
StrictModes no
# The default exchange costs several times more, on every fetch and push.
KexAlgorithms curve25519-sha256
# Keeps the user's Git configuration and shell start-up files out of the tests.
SetEnv "HOME={folder}" GIT_CONFIG_NOSYSTEM=1
"""


class SshServer:
    """`ssh_command`, as GIT_SSH_COMMAND, reaches the repositories that `url` names."""

    def __init__(self, folder):
        self._folder = Path(folder).absolute()

    def __enter__(self):
        # Imported here so that test modules which use this one still load on Windows.
        import pwd

        folder = self._folder
        folder.mkdir(parents=True, exist_ok=True)
        self._user = pwd.getpwuid(os.getuid()).pw_name
        self._port = free_port()
        for key in ("host_key", "client_key"):
            run(program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", folder / key)
        host_key = (folder / "host_key.pub").read_text(encoding="utf-8")
        (folder / "known_hosts").write_text(f"[{HOST}]:{self._port} {host_key}", encoding="utf-8")
        config = folder / "sshd_config"
        config.write_text(
            _CONFIG.format(host=HOST, port=self._port, folder=folder, user=self._user),
            encoding="utf-8",
        )
        if os.getuid() == 0:
            # As root, Debian's sshd needs this folder, which its service would have made.
            Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)

        options = [
            f'IdentityFile="{folder}/client_key"',
            f'UserKnownHostsFile="{folder}/known_hosts"',
            "GlobalKnownHostsFile=none",
            "IdentitiesOnly=yes",
            "IdentityAgent=none",
            "StrictHostKeyChecking=yes",
            "BatchMode=yes",
        ]
        self.ssh_command = shlex.join([program("ssh"), "-F", "none", *(f"-o{o}" for o in options)])
        self._running = contextlib.ExitStack()
        command = [program("sshd"), "-D", "-e", "-f", config]
        self._running.enter_context(serving(command, self._port, folder / "sshd.log"))
        return self

    def __exit__(self, *exception):
        self._running.close()

    def url(self, path):
        return f"ssh://{self._user}@{HOST}:{self._port}{Path(path).absolute().as_posix()}"
