"""A plan's export, running on a board: the other end of runner.c."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import resources
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab._native import ffi, text
from armlab.deploy.custom_steps import stateless_custom_steps
from armlab.deploy.emulator.emulated_export import NAME, EmulatedExport, build_for
from armlab.deploy.export import library_files
from armlab.deploy.program import ExportedProgram, program_of_build
from armlab.deploy.sources import with_prefix
from armlab.errors import AllocationError, BoardError, CallbackError
from armlab.extras import require_extra
from armlab.progress import report_progress
from armlab.runtime.build import Build
from armlab.runtime.inputs import Input
from armlab.runtime.profiling.trace import SPAN, runs_between_drains
from armlab.runtime.runners.exported import Check
from armlab.runtime.runners.runner import Recording, Results
from armlab.targets.board import Board
from armlab.targets.ssh import Connection

_DONE, _SPANS, _FAILED = range(3)
_WORDS = struct.Struct("<2q")
_PIECE_BYTES = 1 << 18  # sent between reports of progress
# Takes the folder and the program's size. `head` may read ahead, so nothing follows the program
# until that has answered.
_STARTING = (
    'uname -sm; f=$(mktemp "${1:-${TMPDIR:-/tmp}}/armlab.XXXXXX") || exit; '
    'clean() { rm -f "$f"; }; trap clean EXIT; '
    'head -c "$2" >"$f" && [ $(wc -c <"$f") -eq "$2" ] && chmod u+x "$f" && "$f"'
)


class RemoteProgram(EmulatedExport):
    """For one thread at a time. All state is Python's, so a lost connection loses nothing.

    Its memory here is a stand-in for the board's, of which only inputs and results are copied.
    """

    def __init__(self, build: Build, check_cancelled: Check) -> None:
        assert isinstance(build.target, Board)
        super().__init__(program := program_of_build(build))
        self._board = board = build.target
        require_extra("ziglang", "targets", f"running a plan on {board.name}")
        if (needed := program.memory_bytes + program.image.nbytes) > board.memory_bytes:
            raise AllocationError(
                f"the plan needs {needed:,} bytes, and {board.name} has {board.memory_bytes:,}"
            )
        self._runner = _build_runner(program, board, check_cancelled)
        self._memory, self._regions = np.zeros(self._nbytes, np.uint8), _regions_of(program)
        self._connection: Connection | None = None
        self._given: bytes | None = None  # the inputs that the board has

    def run(self, inputs: Sequence[Input], check_cancelled: Check) -> Results:
        with self._request(0, inputs, check_cancelled) as connection:
            self._answer(connection)
            for at, nbytes in self._regions["results"]:
                self._memory[at : at + nbytes] = connection.receive(nbytes)
        return self._results()

    def record(self, inputs: Sequence[Input], runs: int, check_cancelled: Check) -> Recording:
        spans: list[NDArray[Any]] = []
        with self._request(runs, inputs, check_cancelled) as connection:
            while True:
                kind, count = self._answer(connection)
                if kind == _DONE:
                    return Recording({}, spans, count)
                spans.append(np.frombuffer(connection.receive(count * SPAN.itemsize), SPAN))

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = self._given = None

    @contextmanager
    def _request(self, runs: int, inputs: Sequence[Input], check: Check) -> Iterator[Connection]:
        self._write(inputs)
        given = b"".join(self._memory[at:][:nbytes].data for at, nbytes in self._regions["inputs"])
        try:
            if not ((connection := self._connection) and connection.is_open):
                connection = self._connect(check)
            connection.check_cancelled = check
            connection.send(_WORDS.pack(runs, is_new := given != self._given))
            connection.send(given * is_new)
            self._given = given
            yield connection
        except CallbackError:
            raise
        except BaseException:  # whatever was half said would be taken for the next answer
            self.close()
            raise

    def _connect(self, check: Check) -> Connection:
        self.close()
        board, runner = self._board, self._runner
        self._connection = connection = Connection(
            board.name, _STARTING, board.folder, str(len(runner)), check_cancelled=check
        )
        if (system := connection.receive_line().decode(errors="replace").strip()) != board.system:
            raise BoardError(
                f"{board.name} has the wrong architecture for this plan: it was {board.system!r}, "
                f"and is now {system!r}; make the al.Board again"
            )
        for data in (runner, self._program.write_image()):
            for start in range(0, len(data), _PIECE_BYTES):
                report_progress(f"Sending to {board.name}", start / len(data))
                connection.send(data[start : start + _PIECE_BYTES])
            self._answer(connection)
        report_progress(f"Timing on {board.name}")
        return connection

    def _answer(self, connection: Connection) -> tuple[int, int]:
        kind, count = _WORDS.unpack(connection.receive(_WORDS.size))
        if kind == _FAILED:
            error = ffi.from_buffer("al_error *", connection.receive(count))
            node = self._program.build.executable.compiled.steps[error.step].node
            raise CallbackError(
                f"on {self._board.name}, node {node!r} failed: {text(error.message)}"
            )
        if kind not in (_DONE, _SPANS):
            raise BoardError(f"something on {self._board.name} wrote among the plan's answers")
        return kind, count


def _regions_of(program: ExportedProgram) -> dict[str, list[tuple[int, int]]]:
    """The offsets and sizes of what a run is given, and of what it gives back."""
    executable = program.build.executable
    states = [
        (offset, state.nbytes)
        for step, offset in program.custom_offsets.items()
        if (state := program.custom_steps[step].context.state) is not None and state.nbytes
    ]
    return {
        role: [*((program.offsets[name], info.nbytes) for name, info in infos.items()), *states]
        for role, infos in (("inputs", executable.inputs), ("results", executable.results))
    }


def _build_runner(program: ExportedProgram, board: Board, check_cancelled: Check) -> bytes:
    # With two, even a plan for one thread gets the clock and the messages of the C library.
    files = library_files(program, NAME, stateless_custom_steps(program), max(program.threads, 2))
    runner = (resources.files(__package__) / "runner.c").read_text("utf-8")
    files["runner.c"] = with_prefix(NAME, runner)
    for own in (f"{NAME}.h", "runner_plan.h"):
        files["runner.c"] = files["runner.c"].replace(f"{NAME}_runtime/{own}", own)
    files["runner_plan.h"] = _describe(program, board)
    return build_for(files, board, check_cancelled, on_linux=True)


def _describe(program: ExportedProgram, board: Board) -> str:
    executable, offsets, regions = program.build.executable, program.offsets, _regions_of(program)
    names = [*executable.compiled.program.inputs, *executable.compiled.program.results.values()]
    numbers = {
        "THREADS": program.threads,
        "STEPS": len(executable.compiled.steps),
        "IMAGE_BYTES": program.image.nbytes,
        "PLAN_OFFSET": program.plan_offset,
        "GIVEN_BYTES": sum(nbytes for _, nbytes in regions["inputs"]),
        "SPANS_IN_A_RUN": program.image.spans,
        "RUNS_BETWEEN_DRAINS": runs_between_drains(program.image.spans),
    }
    arrays = {
        "int big_cores": board.big_cores,
        "size_t buffer_offsets": [0, *(offsets[name] for name in names)],
        **{
            f"region {name}": [*(f"{{{at}, {size}}}" for at, size in each), "{0, 0}"]
            for name, each in regions.items()
        },
    }
    return "".join(
        [f"#define {name} {value}\n" for name, value in numbers.items()]
        + [f"static const {name}[] = {{{', '.join(map(str, x))}}};\n" for name, x in arrays.items()]
    )
