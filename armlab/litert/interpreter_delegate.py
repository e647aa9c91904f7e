"""`armlab.litert.delegate`: what LiteRT's `Interpreter` takes in `experimental_delegates`."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike, fspath
from types import MappingProxyType
from typing import Any

from numpy.typing import NDArray

from armlab._native import CData
from armlab._native.litert_abi import address, check_version, ffi, integers
from armlab.errors import ArgumentError, ArgumentTypeError, ArmlabError, BackendError, FormatError
from armlab.formats.files import read_bytes
from armlab.formats.tflite.reader import read_model
from armlab.graph.graph import Graph
from armlab.litert import callbacks
from armlab.litert.kernel import Compile, InterpreterState, Kernel, bytes_of
from armlab.litert.model_identity import ModelIdentity
from armlab.litert.partitions import Partitioner
from armlab.runtime.backends import Options, find_backends
from armlab.runtime.compile import compile
from armlab.runtime.extend.delegate import Delegate
from armlab.runtime.plan import MAX_PROFILE_RUNS, Plan
from armlab.runtime.profiling.profile import Profile
from armlab.runtime.profiling.recorder import Recorder
from armlab.targets.host import thread_count


def delegate(
    path: str | PathLike[str],
    *,
    backends: Sequence[str | Delegate] = ("cpu",),
    options: Options | None = None,
    threads: int | None = None,
) -> "InterpreterDelegate":
    """Has an `Interpreter` of the same file run what armlab supports on armlab's back ends.

    `backends` and `options` are those of `compile`. `threads` is by default the interpreter's.
    """
    check_version()
    find_backends(backends, options)
    thread_count(threads)

    def compile_partition(graph: Graph, recommended: int) -> Plan:
        count = threads or min(max(recommended, 1), thread_count())
        return compile(graph, backends=backends, options=options, threads=count)

    return InterpreterDelegate(_Handler(read_bytes(path), fspath(path), compile_partition))


class InterpreterDelegate:
    """What `delegate` returns."""

    def __init__(self, handler: "_Handler") -> None:
        self._handler = handler

    @property
    def plans(self) -> tuple[Plan, ...]:
        """One for each partition, from `allocate_tensors()` until the interpreter is gone."""
        return tuple(kernel.plan for kernel in self._handler.kernels.values() if kernel.plan)

    @property
    def kept(self) -> Mapping[int, str]:
        """Why an operator stays with LiteRT, by its number in the file."""
        return MappingProxyType(self._handler.partitioner.kept)

    @property
    def error(self) -> BaseException | None:
        """The last exception, with its traceback. LiteRT passes on only its message."""
        return self._handler.error

    def profile(self, invoke: Callable[[], object], runs: int = 50) -> list[Profile]:
        """Calls `invoke`, such as `interpreter.invoke`, and times each partition that it runs."""
        if not callable(invoke):
            raise ArgumentTypeError("profile takes a function, such as interpreter.invoke")
        if not isinstance(runs, int) or not 1 <= runs <= MAX_PROFILE_RUNS:
            raise ArgumentError(f"runs must be from 1 to {MAX_PROFILE_RUNS:,}, not {runs!r}")
        recorders = {k: Recorder(k.plan) for k in self._handler.kernels.values() if k.plan}
        try:
            for kernel, recorder in recorders.items():
                kernel.recorder = recorder
            for _ in range(runs):
                invoke()
        finally:
            for kernel in recorders:
                kernel.recorder = None
        return [recorder.profile() for recorder in recorders.values() if recorder.spans]

    def _get_native_delegate_pointer(self) -> int:
        """All that `Interpreter` asks of a delegate."""
        return address(self._handler.struct)

    def __repr__(self) -> str:
        partitioner = self._handler.partitioner
        count = len(partitioner.model.operators)
        taken = f"{count - len(partitioner.kept)} of {count} operators"
        return f"<Delegate for LiteRT: {taken} of '{self._handler.name}'>"


class _Handler:
    """The side that LiteRT calls."""

    def __init__(self, data: bytes, name: str, compile_partition: Compile) -> None:
        try:
            self.partitioner, self._identity = Partitioner(read_model(data)), ModelIdentity(data)
        except ArmlabError as error:
            raise FormatError(f"cannot open '{name}': {error}") from None
        self.name, self._compile = name, compile_partition
        self.kernels: dict[int, Kernel] = {}
        self.buffers: dict[int, NDArray[Any]] = {}  # by handle
        self.error: BaseException | None = None
        self._claiming: dict[int, InterpreterState] = {}  # by context
        self.struct = callbacks.new_delegate(self)

    def claim(self, context: CData) -> None:
        subgraph = self._identity.subgraph_of(context)
        if subgraph is None:
            raise BackendError(
                f"this delegate is for '{self.name}', but the interpreter holds another model; "
                "give both the same file"
            )
        if subgraph > 0:  # the importer reads only the first
            return
        order = ffi.new("Integers **")
        if context.GetExecutionPlan(context, order):
            raise BackendError("LiteRT did not list its nodes")
        ours = set(range(len(self.partitioner.model.operators))) - set(self.partitioner.kept)
        nodes = [number for number in integers(order[0]) if number in ours]
        self._claiming[address(context)] = InterpreterState(set(nodes))
        try:
            callbacks.replace_nodes(context, nodes, self.struct)
        finally:
            del self._claiming[address(context)]

    def add_kernel(self, key: int, context: CData, subset: CData) -> None:
        shared = self._claiming[address(context)]
        partition = self.partitioner.partition(
            integers(subset.nodes), integers(subset.outputs), shared.taken
        )
        self.kernels[key] = Kernel(partition, shared, self._compile, self.buffers, self.struct)

    def prepare(self, key: int, context: CData) -> None:
        self.kernels[key].prepare(context)

    def invoke(self, key: int, context: CData) -> None:
        self.kernels[key].invoke(context)

    def free(self, key: int, context: CData) -> None:
        self.kernels.pop(key).free(context)

    def copy_from_handle(self, handle: int, tensor: CData) -> None:
        memoryview(bytes_of(tensor))[:] = self.buffers[handle].reshape(-1).view("uint8").data

    def free_handle(self, handle: int) -> None:
        self.buffers.pop(handle, None)
