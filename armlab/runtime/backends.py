"""The back ends by name, and what this machine offers them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from armlab._native import CData, ffi, lib, text
from armlab.compiler.backend import (
    HOST_FACTORY,
    Backend,
    Backends,
    Constants,
    Factory,
    Kernel,
    RowUse,
)
from armlab.compiler.program import Operation, Program
from armlab.compiler.steps import Step
from armlab.errors import ArgumentError, ArgumentTypeError, BackendError
from armlab.graph.structure import check_name
from armlab.memory.devices import DEVICE_BACKENDS, HOST, HOST_BACKENDS, choose_device
from armlab.primitives import External
from armlab.primitives.encoding import encode, mark_constants
from armlab.runtime.extend.delegate import Delegate, installed_delegates, load_delegate
from armlab.runtime.extend.delegate_backend import DelegateBackend
from armlab.runtime.gpu.backend import DeviceBackend
from armlab.runtime.image.buffers import Buffers
from armlab.runtime.kernel_requirements import needs_of
from armlab.runtime.profiling.profile import Preparation
from armlab.targets.host import ISA_CODES, current_isa
from armlab.targets.target import Target

Options = Mapping[str, Mapping[str, Any]]

BACKENDS = (*HOST_BACKENDS, *DEVICE_BACKENDS)
_OPTIONS = {"opencl": ("device", "import_memory"), "gles": ("device",)}


class Loader(Protocol):
    """One back end's part of a plan. It keeps alive all that its steps point to."""

    scratch_bytes: int  # beside those that the core counts
    preparations: list[Preparation]

    def load(self, native: CData, step: Step) -> None:
        """Fills the step's `al_plan_step`, with a primitive or with a hook."""
        ...


class RuntimeBackend(Backend, Protocol):
    def loader(self, buffers: Buffers) -> Loader: ...


@dataclass(frozen=True)
class CpuBackend:
    """The core's own kernels, up to one instruction set."""

    name: str
    isa: int
    factory: Factory = HOST_FACTORY

    def loader(self, buffers: Buffers) -> Loader:
        return _CpuLoader(self.isa, buffers)

    def needs(
        self, operation: Operation, program: Program, constants: Constants
    ) -> tuple[int, RowUse | str]:
        return needs_of(operation, program, constants, self.isa)

    def select(self, operation: Operation, program: Program) -> Kernel | str:
        step, error = ffi.new("al_step *"), ffi.new("al_error *")
        choice = ffi.new("al_kernel_choice *")
        _tables = encode(step, operation, program.infos, lambda name: (0, 0))
        known = program.constants, program.constant_views
        mark_constants(step, [any(n in each for each in known) or None for n in operation.inputs])
        if lib.al_choose_kernel(step, self.isa, choice, error):
            return text(error.message)
        name = f"{text(choice.name)}_{text(lib.al_isa_name(choice.isa))}"
        if operation.primitive.irregular:
            return Kernel(name, "irregular work, which stays on the CPU as a plain loop")
        if self.isa in (lib.AL_ISA_DSP, lib.AL_ISA_HELIUM) and choice.isa != self.isa:
            isa = text(lib.al_isa_name(self.isa))
            instead = "portable C" if choice.isa == lib.AL_ISA_PORTABLE else "a plain loop"
            return Kernel(name, f"no {isa} kernel takes this step, so {instead} runs")
        if choice.needs.accumulates:
            return Kernel(name, accumulates=True)
        plain = choice.isa == lib.AL_ISA_REFERENCE and self.isa != lib.AL_ISA_REFERENCE
        return Kernel(name, "no SIMD kernel takes this step, so a plain loop runs" if plain else "")


class _CpuLoader:
    def __init__(self, isa: int, buffers: Buffers) -> None:
        self._isa, self._buffers = isa, buffers
        self._hook_data: list[CData] = []
        self.scratch_bytes = 0
        self.preparations: list[Preparation] = []

    def load(self, native: CData, step: Step) -> None:
        buffers, program = self._buffers, self._buffers.compiled.program
        native.isa = self._isa
        operation = program.operations[step.index]
        if isinstance(operation.primitive, External):
            self._hook_data += operation.primitive.code.load(native, step, buffers)
            return
        buffers.tables.append(encode(native.step, operation, program.infos, buffers.locate))
        if operation.scratch:
            buffer, offset = buffers.locate(operation.scratch)
            room = program.infos[operation.scratch]
            native.scratch = buffer, room.shape[0], offset, room.strides[0]
        storages = (buffers.compiled.tensors[name].storage for name in operation.inputs)
        constants = [program.constants.get(storage) for storage in storages]
        mark_constants(native.step, constants)


@dataclass(frozen=True)
class MissingBackend:
    """Refuses every step, so that the plan says why it went on to the next back end."""

    name: str
    reason: str

    @property
    def factory(self) -> Factory:
        return Factory(f"missing {self.name}", frozenset(), frozenset())

    def select(self, operation: Operation, program: Program) -> str:
        return self.reason

    def loader(self, buffers: Buffers) -> Loader:
        raise BackendError(self.reason)


def find_backends(
    names: Sequence[str | Delegate] | str | Delegate,
    options: Options | None = None,
    hints: Iterable[str] = (),
    target: Target | None = None,
) -> Backends[RuntimeBackend]:
    """Opens a driver only if `names` or `hints` has its back end. By default, for this machine."""
    names = [names] if isinstance(names, str | Delegate) else names
    if not isinstance(names, list | tuple) or not names:
        raise ArgumentError(f"backends must be a list of names, such as ['cpu'], not {names!r}")
    given = _given_delegates(names)
    preferred = tuple(dict.fromkeys(n.name if isinstance(n, Delegate) else n for n in names))
    for name in preferred:
        if reason := _not_on(target, name):
            raise BackendError(reason)
    options = _checked_options({} if options is None else options)
    known = [
        DelegateBackend(given[name])
        if name in given
        else _find(name, options.get(name, {}), target)
        for name in dict.fromkeys([*preferred, *hints])
    ]
    if not any(isinstance(backend, CpuBackend) for backend in known):
        known.append(_find("cpu", {}, target))
    known.sort(key=lambda backend: isinstance(backend, DelegateBackend))
    return Backends(preferred, tuple(known))


def _given_delegates(backends: Sequence[object]) -> dict[str, Delegate]:
    """Also checks the names among them."""
    given: dict[str, Delegate] = {}
    for each in backends:
        if isinstance(each, Delegate):
            check_name(name := getattr(each, "name", None))
            if (
                name in (*BACKENDS, HOST, *backends)
                or given.setdefault(each.name, each) is not each
            ):
                raise ArgumentError(f"two back ends are named {name!r}; set a delegate's name")
        elif isinstance(each, type) and issubclass(each, Delegate):
            raise ArgumentTypeError(f"backends takes an object of the class: {each.__name__}()")
        elif each not in BACKENDS and each not in (installed := installed_delegates()):
            choices = ", ".join([*BACKENDS, *installed])
            raise BackendError(f"there is no back end {each!r}; choose from {choices}")
    return given


def _not_on(target: Target | None, name: str) -> str:
    if target is None or target.is_host or name in HOST_BACKENDS:
        return ""
    return f"{name} belongs to this machine, so a plan for {target.name} cannot use it"


def _find(name: str, options: Mapping[str, Any], target: Target | None) -> RuntimeBackend:
    if name in HOST_BACKENDS:
        isa = target.isa if target else current_isa()
        return CpuBackend(name, ISA_CODES[isa] if name == "cpu" else lib.AL_ISA_REFERENCE)
    if reason := _not_on(target, name):
        return MissingBackend(name, reason)
    if name not in DEVICE_BACKENDS:
        if name in installed_delegates():
            return DelegateBackend(load_delegate(name, options))
        return MissingBackend(name, "there is no such back end")
    try:
        device = choose_device(name, options.get("device"))
    except BackendError as error:
        return MissingBackend(name, str(error))
    return DeviceBackend(device, options.get("import_memory", True))


def _checked_options(options: Options) -> Options:
    if not isinstance(options, Mapping) or not all(
        isinstance(o, Mapping) for o in options.values()
    ):
        raise ArgumentTypeError(
            f"options go by back end, as in {{'opencl': {{'device': 0}}}}, not {options!r}"
        )
    for backend, given in options.items():
        if backend not in BACKENDS:
            if backend in installed_delegates():
                continue
            raise ArgumentError(f"options names {backend!r}, but that is no back end")
        allowed = _OPTIONS.get(backend, ())
        for name in given:
            if name not in allowed:
                has = ", ".join(allowed) or "none"
                raise ArgumentError(f"{backend} has no option {name!r}; it has {has}")
        if not isinstance(flag := given.get("import_memory", True), bool):
            raise ArgumentTypeError(f"import_memory is True or False, not {flag!r}")
    return options
