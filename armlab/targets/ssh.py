"""A shell script on another machine, through the user's own `ssh`, with its input and output."""

import os
import re
import selectors
import shlex
import subprocess
import tempfile
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import IO

from armlab.errors import ArgumentError, BoardError
from armlab.progress import report_progress

# Nothing that ssh could take for an option, or that a ProxyCommand's shell would expand.
_HOST = re.compile(
    r"(ssh://)?(\w[\w.+-]*@)?(\w[\w.-]*|\[?[\da-f:]+(%\w+)?\]?)(:\d{1,5})?", re.A | re.I
)
# The checking of host keys is left as the user set it. With no prompt, an unknown key is refused.
_OPTIONS = (
    *("BatchMode=yes", "ConnectTimeout=10", "ServerAliveInterval=5", "ServerAliveCountMax=3"),
    *("ClearAllForwardings=yes", "ControlMaster=no", "RemoteCommand=none", "RequestTTY=no"),
)
_GREETING = b"armlab-is-here\n"  # the login's own files may print before it
_LOGIN_SECONDS, _EXIT_SECONDS, _POLL_SECONDS = 60, 2, 0.05
_MOST_LOG_BYTES = 2000
_SSH_FAILED = 255

# By a phrase in what ssh or the board said.
_CAUSES = {
    "HOST IDENTIFICATION HAS CHANGED": "its host key has changed; `ssh {host}` says what to do",
    "Host key verification failed": "its host key is not known yet; run `ssh {host}` once in a "
    "terminal, and check the fingerprint",
    "Permission denied (": "it did not accept a key, and armlab never asks for a password; run "
    "`ssh-copy-id {host}`, or `ssh-add` if your key has a passphrase",
    "No space left on device": "its disk is full; free some room, or give al.Board another folder=",
    "Disk quota exceeded": "its disk is full; free some room, or give al.Board another folder=",
    "Exec format error": "it has the wrong architecture for this plan; make the al.Board again",
    "mktemp: ": "armlab cannot write a file there; give al.Board another folder=",
}
# By the shell's exit status, which is 128 more than a signal's number.
_ENDINGS = {
    126: "it may not run programs from that folder; give al.Board another folder=",
    128 + 4: "the plan reached an instruction that its processor lacks",
    128 + 9: "the plan was killed, as happens when memory runs out",
    **dict.fromkeys((128 + 5, 128 + 6, 128 + 7, 128 + 8, 128 + 11), "the plan crashed"),
}


def check_host(host: object) -> str:
    if not isinstance(host, str) or len(host) > 255 or not (found := _HOST.fullmatch(host.strip())):
        raise ArgumentError(f"{host!r} is not a host for ssh; write it like pi@raspberrypi.local")
    if found[0].count(":") == 1 and not found[1]:
        raise ArgumentError(f"ssh takes a port only in this form: ssh://{found[0]}")
    return found[0]


class Connection:
    """`script` is one line for `sh`. After any exception, close the connection."""

    def __init__(
        self,
        host: str,
        script: str,
        *arguments: str,
        check_cancelled: Callable[[], None] = lambda: None,
    ) -> None:
        self.check_cancelled = check_cancelled
        self._host, self._has_logged_in = check_host(host), False
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - a pipe would fill while nobody reads it
        script = f"export LC_ALL=C; echo {_GREETING.decode().strip()}; {script}"
        options = [word for option in _OPTIONS for word in ("-o", option)]
        try:
            self._process = process = subprocess.Popen(
                ["ssh", *options, "--", host, shlex.join(["sh", "-c", script, "sh", *arguments])],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                start_new_session=True,  # Ctrl-C in a notebook goes to the kernel's whole group
            )
        except OSError as error:
            self._log.close()
            raise BoardError(f"reaching {host} needs the program ssh: {error.strerror}") from None
        assert process.stdin and process.stdout
        self._sending, self._receiving = process.stdin.fileno(), process.stdout.fileno()
        os.set_blocking(self._sending, False)
        self.close = weakref.finalize(self, _end, process, self._log)
        self._deadline = time.monotonic() + _LOGIN_SECONDS
        try:
            while not self.receive_line().endswith(_GREETING):
                pass
        except BaseException:
            self.close()
            raise
        self._has_logged_in = True

    @property
    def is_open(self) -> bool:
        return self._process.poll() is None

    def send(self, data: bytes) -> None:
        left = memoryview(data)
        while left:
            self._wait_for(self._sending, selectors.EVENT_WRITE)
            try:
                left = left[os.write(self._sending, left) :]
            except BrokenPipeError:
                raise self._failure() from None

    def receive(self, nbytes: int) -> bytearray:
        left = memoryview(data := bytearray(nbytes))
        while left:
            self._wait_for(self._receiving, selectors.EVENT_READ)
            if not (count := os.readv(self._receiving, [left])):
                raise self._failure()
            left = left[count:]
        return data

    def receive_line(self) -> bytes:
        line = bytearray()
        while not line.endswith(b"\n"):
            line += self.receive(1)
        return bytes(line)

    def _wait_for(self, pipe: int, event: int) -> None:
        with selectors.PollSelector() as selector:
            selector.register(pipe, event)
            while True:
                self.check_cancelled()
                if not self._has_logged_in:
                    report_progress(f"Connecting to {self._host}")
                    if time.monotonic() > self._deadline:
                        raise BoardError(f"cannot use {self._host}: its login gave no shell")
                if selector.select(_POLL_SECONDS):
                    return

    def _failure(self) -> BoardError:
        status = _SSH_FAILED
        with suppress(subprocess.TimeoutExpired):
            status = self._process.wait(_EXIT_SECONDS)
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - _MOST_LOG_BYTES))
        log = self._log.read().decode(errors="replace").strip()
        said = f" ({log.splitlines()[-1].strip().rstrip('.')})" if log else ""
        cause = next((text for phrase, text in _CAUSES.items() if phrase in log), None)
        if cause := cause or _ENDINGS.get(status):
            return BoardError(f"cannot use {self._host}: {cause.format(host=self._host)}{said}")
        if not self._has_logged_in:
            return BoardError(f"cannot connect to {self._host}{said}")
        if status == _SSH_FAILED or status < 0:
            return BoardError(f"the connection to {self._host} was lost{said}")
        return BoardError(f"armlab's program on {self._host} ended with the status {status}{said}")


def _end(process: "subprocess.Popen[bytes]", log: IO[bytes]) -> None:
    with process, log:
        process.kill()
