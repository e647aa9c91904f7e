"""A stand-in for a board: an sshd on loopback, whose sessions see an Arm processor and run in qemu.

Its keys, its known_hosts and both configurations lie in one temporary folder.
"""

import getpass
import os
import shlex
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from helpers.support import program

HOST = "pi@bench"
DOT = "fp asimd fphp asimdhp asimddp"


def linux_files(*cores):
    """What Linux would say of these (part, features, capacity), by path."""
    record = "processor\t: {}\nFeatures\t: {}\nCPU implementer\t: 0x41\nCPU part\t: {:#x}\n\n"
    files = {"/proc/meminfo": "MemTotal:  500000 kB\n", "/proc/cpuinfo": ""}
    for number, (part, features, capacity) in enumerate(cores):
        files["/proc/cpuinfo"] += record.format(number, features, part)
        if capacity:
            folder = f"/sys/devices/system/cpu/cpu{number}"
            files[f"{folder}/cpu_capacity"] = f"{capacity}\n"
            files[f"{folder}/cpufreq/cpuinfo_max_freq"] = f"{capacity * 2000}\n"
    return files


class FakeBoard:
    """`path` has an `ssh` that reads this folder's configuration, and not the user's."""

    def __init__(self, folder):
        self.folder, self.temporary = folder, folder / "tmp"
        for name in ("here", "there", "tmp"):
            (folder / name).mkdir()
        self.path = f"{folder / 'here'}{os.pathsep}{os.environ['PATH']}"
        for name in ("host_key", "key", "other_key"):
            subprocess.run(
                ["ssh-keygen", "-qN", "", "-t", "ed25519", "-f", folder / name], check=True
            )
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        # Its name for the user is dropped, since an sshd that is not root's lets in only its own.
        ssh = program("ssh", "openssh-client")
        ssh = f'exec {ssh} -F {folder}/config -l {getpass.getuser()} "$@"'
        self._script("here/ssh", f"echo $$ >>{folder}/clients\n{ssh}")
        self.reset()

    def reset(self):
        for each in (self.folder / "there").iterdir():
            each.unlink()
        self.log_in_with("key", knowing="host_key")
        self.become("aarch64", "cortex-a76", (0xD05, DOT, 414), (0xD0B, DOT, 1024))

    def log_in_with(self, key, knowing):
        known = f"bench {(self.folder / f'{knowing}.pub').read_text()}" if knowing else ""
        (self.folder / "known_hosts").write_text(known)
        (self.folder / "config").write_text(
            f"Host *\nHostName 127.0.0.1\nPort {self.port}\nHostKeyAlias bench\n"
            f"IdentityFile {self.folder / key}\nIdentitiesOnly yes\nIdentityAgent none\n"
            f"UserKnownHostsFile {self.folder}/known_hosts\nGlobalKnownHostsFile /dev/null\n"
            "KexAlgorithms curve25519-sha256\n"
        )

    def become(self, machine, cpu, *cores):
        files = linux_files(*cores)
        lines = [f"{path}:{line}" for path in files for line in files[path].splitlines() if line]
        self.replace("uname", f"echo Linux {machine}")
        self.replace("grep", f"printf '%s\\n' {shlex.join(lines)}")
        # The system cannot start an Arm program, so making one executable wraps it in qemu.
        qemu = program("qemu-aarch64" if machine == "aarch64" else "qemu-arm", "qemu-user")
        start = f"echo \\$\\$ >{self.folder}/pid; exec {qemu} -cpu {cpu} -0 $2 {self.folder}/runner"
        self.replace(
            "chmod",
            f'mv "$2" {self.folder}/runner; printf "#!/bin/sh\\n{start}\\n" >"$2"\n'
            f'/bin/chmod u+x "$2" {self.folder}/runner',
        )

    def replace(self, command, script):
        self._script(f"there/{command}", script)

    @property
    def runner_pid(self):
        return int((self.folder / "pid").read_text())

    @property
    def clients(self):
        """The process of each ssh that was started."""
        path = self.folder / "clients"
        return [int(each) for each in path.read_text().split()] if path.exists() else []

    def _script(self, name, text):
        (self.folder / name).write_text(f"#!/bin/sh\n{text}\n")
        (self.folder / name).chmod(0o755)


@contextmanager
def fake_board(folder):
    board = FakeBoard(folder)
    session = f"PATH={folder}/there:/usr/bin:/bin TMPDIR={board.temporary}"
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{board.port}\nHostKey {folder}/host_key\nPidFile none\n"
        f"AuthorizedKeysFile {folder}/key.pub\nStrictModes no\nUsePAM no\nSetEnv HOME={folder}\n"
        f'ForceCommand printf Welcome; export {session}; eval "$SSH_ORIGINAL_COMMAND"\n'
    )
    if os.getuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)  # Debian's service would have made it
    command = [program("/usr/sbin/sshd", "openssh-server"), "-D", "-f", folder / "sshd_config"]
    with subprocess.Popen([*command, "-E", folder / "sshd.log"]) as server:
        try:
            log = folder / "sshd.log"
            while not (log.exists() and "listening" in log.read_text()):
                assert server.poll() is None, log.read_text()
                time.sleep(0.02)
            yield board
        finally:
            server.terminate()
