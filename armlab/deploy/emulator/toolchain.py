"""Compiles and links with Zig, and keeps each object and program on disk under a hash of its C."""

import hashlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from threading import Event

from armlab.deploy.emulator.cores import Core
from armlab.deploy.sources import with_headers
from armlab.errors import CancelledError, CompileError, FileError
from armlab.progress import report_progress
from armlab.targets.host import thread_count

_LINK_FLAGS = ("-O2", "-static")
_LINES = ("-gline-tables-only", "-fdebug-compilation-dir=.")  # they change no instruction
_POLL_SECONDS = 0.05
_QUIET_SECONDS = 2.0  # a build that ends sooner says nothing
_SECONDS_BETWEEN_REPORTS = 10
_MOST_LOG_CHARACTERS = 4000


def cache_folder() -> Path:
    if chosen := os.environ.get("ARMLAB_CACHE"):
        return Path(chosen).expanduser().absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "armlab").absolute()


def build_program(
    files: Mapping[str, str],
    flags: Sequence[str],
    core: Core,
    target_name: str,
    check_cancelled: Callable[[], None],
    on_linux: bool = False,
) -> bytes:
    """The ELF file that the C among `files` links into.

    It has what `al_entry` leads to, unless it is a whole program to run `on_linux`.
    """
    cache, zig = cache_folder() / "builds", version("ziglang")
    flags, objects = ["-target", core.linux, f"-mcpu={core.cpu}", *flags, *_LINES], {}
    for path in sorted(path for path in files if path.endswith(".c")):
        texts = [files[each] for each in with_headers(path, files)]
        objects[path] = cache / f"{_digest(zig, flags, path, texts)}.o"
    link_flags = [*_LINK_FLAGS, "-s" if on_linux else "-Wl,-e,al_entry"]
    program = cache / f"{_digest(link_flags, [each.name for each in objects.values()])}.elf"
    try:
        if not program.exists():
            cache.mkdir(parents=True, exist_ok=True)
            with _Zig(cache, files, target_name, check_cancelled) as compiler:
                missing = {path: made for path, made in objects.items() if not made.exists()}
                compiler.make({made: [*flags, "-I.", "-c", path] for path, made in missing.items()})
                linking = [f"-mcpu={core.library_cpu}", *link_flags, *map(str, objects.values())]
                if not on_linux:  # most can do without musl, whose first build takes a minute
                    with suppress(CompileError):
                        compiler.make({program: ["-target", core.bare, *linking]})
                if not program.exists():
                    compiler.make({program: ["-target", core.linux, *linking]})
        return program.read_bytes()
    except OSError as error:
        raise FileError(
            f"cannot build for {target_name} in '{cache}': {error}; ARMLAB_CACHE can name another "
            "folder"
        ) from None


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


class _Zig:
    """Works in a folder of its own, so that the cache only ever gets whole files."""

    def __init__(
        self,
        cache: Path,
        files: Mapping[str, str],
        target_name: str,
        check_cancelled: Callable[[], None],
    ) -> None:
        self._cache, self._files, self._target_name = cache, files, target_name
        self._check_cancelled, self._stopping = check_cancelled, Event()
        self._due, self._said = time.monotonic() + _QUIET_SECONDS, set[float | None]()

    def __enter__(self) -> "_Zig":
        self._folder = Path(tempfile.mkdtemp(prefix="building-", dir=self._cache))
        for path, text in self._files.items():
            (self._folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self._folder / path).write_text(text, "utf-8")
        return self

    def __exit__(self, *exception: object) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def make(self, commands: Mapping[Path, list[str]]) -> None:
        """Makes each file from its arguments, several at once."""
        self._stopping.clear()
        with ThreadPoolExecutor(thread_count()) as threads:
            try:
                jobs = {threads.submit(self._make_one, *each) for each in commands.items()}
                while jobs:
                    done, jobs = wait(jobs, _POLL_SECONDS)
                    for job in done:
                        job.result()
                    self._check_cancelled()
                    self._announce(1 - len(jobs) / len(commands) if len(commands) > 1 else None)
            except BaseException:
                self._stopping.set()
                threads.shutdown(cancel_futures=True)
                raise

    def _announce(self, share: float | None) -> None:
        if report_progress(f"Building for {self._target_name}", share):
            return
        if time.monotonic() < self._due or share in self._said:
            return
        text = f"armlab is building this plan's code for {self._target_name}"
        if self._said:
            text += ": linking." if share is None else f": {share:.0%} of the files are done."
        else:
            text += f". That can take a minute the first time, and is kept in {self._cache}."
        print(text, file=sys.stderr, flush=True)
        self._due = time.monotonic() + _SECONDS_BETWEEN_REPORTS
        self._said.add(share)

    def _make_one(self, made: Path, arguments: list[str]) -> None:
        with subprocess.Popen(
            [sys.executable, "-m", "ziglang", "cc", *arguments, "-o", made.name],
            cwd=self._folder,
            env=os.environ | {"ZIG_LOCAL_CACHE_DIR": str(self._folder / "zig")},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            start_new_session=True,  # so that its own children can be stopped with it
        ) as process:
            while not self._stopping.is_set():
                with suppress(subprocess.TimeoutExpired):
                    log, _ = process.communicate(timeout=_POLL_SECONDS)
                    break
            else:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                raise CancelledError("the build was stopped")
        if process.returncode:
            raise CompileError(
                f"this plan's C does not build for {self._target_name}:\n"
                + log[:_MOST_LOG_CHARACTERS]
            )
        (self._folder / made.name).replace(made)
