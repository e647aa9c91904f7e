"""Steps that call back into Python from the one native run."""

import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab._native import CData, ffi, lib
from armlab.compiler.steps import Step
from armlab.errors import CallbackError
from armlab.memory import Tensor
from armlab.memory.tensor import backing
from armlab.runtime.image.buffers import Buffers

Owners = Iterable[Tensor | NDArray[Any]]
Views = list[NDArray[Any]]


class RunState:
    """What the callbacks of a plan share with the run in progress."""

    def __init__(self) -> None:
        self.owners: Owners = ()  # of the run's buffers
        self.failure: BaseException | None = None

    def fail(self, kind: object, error: BaseException, traceback: Any) -> None:
        self.failure = error.with_traceback(traceback)


class _Bytes:
    """A view's base. If the view outlives its callback, this takes hold of the run's memory."""

    def __init__(self, interface: dict[str, Any]) -> None:
        self.__array_interface__ = interface
        self.owners: list[object] = []


def python_hook(
    native: CData,
    step: Step,
    buffers: Buffers,
    run: RunState,
    function: Callable[[Views, Views], object],
) -> CData:
    """Has the step call `function` with views of its inputs and outputs that are on the host.

    The result must be kept for as long as the plan is.
    """
    tensors = buffers.compiled.tensors
    reads, writes = (
        [_place(buffers, name, read_only) for name in names if tensors[name].kind != "handle"]
        for names, read_only in ((step.inputs, True), (step.outputs, False))
    )

    def call_back(data: CData, call: CData, error: CData) -> int:
        inputs = [place(call.buffers) for place in reads]
        outputs = [place(call.buffers) for place in writes]
        lent = [(weakref.ref(view), weakref.ref(view.base)) for view in (*inputs, *outputs)]
        try:
            function(inputs, outputs)
        finally:
            del inputs, outputs
            _take_back(lent, run)
        return int(lib.AL_OK)

    signature = "al_status(void *, const al_call *, al_error *)"
    native.hook.run = kept = ffi.callback(signature, call_back, lib.AL_CANCELLED, run.fail)
    native.hook.work = step.bytes_read + step.bytes_written
    return kept


def store_assigned(given: Sequence[Any], outputs: Views, who: str) -> None:
    """Makes `outputs[0] = result` work: `given` is the list as the callback left it."""
    if len(given) != len(outputs):
        raise CallbackError(f"{who} changed the length of outputs; assign to each of its items")
    # A result may be a view of another output, so each is read before any is written.
    assigned = {k: np.array(result) for k, result in enumerate(given) if result is not outputs[k]}
    for index, result in assigned.items():
        view = outputs[index]
        if result.shape != view.shape or not np.can_cast(result.dtype, view.dtype, "same_kind"):
            raise CallbackError(
                f"{who} assigned {result.dtype} {result.shape} to outputs[{index}], "
                f"which is {view.dtype} {view.shape}; reshape it or convert it with astype"
            )
        view[...] = result


def refuse_returned(result: object, outputs: Views, who: str) -> None:
    """A view of an output is fine, since NumPy's functions return their `out`."""
    for each in result if isinstance(result, list | tuple) else [result]:
        is_array = isinstance(each, np.ndarray)
        if each is not None and not (
            is_array and any(np.may_share_memory(each, o) for o in outputs)
        ):
            raise CallbackError(
                f"{who} returned something, which nobody reads; "
                "write into the outputs, as in outputs[0][...] = result"
            )


def _place(buffers: Buffers, name: str, read_only: bool) -> Callable[[CData], NDArray[Any]]:
    info = buffers.compiled.tensors[name].info
    buffer, start = buffers.locate(name)
    start += info.offset
    interface = {"version": 3, "shape": info.shape, "typestr": info.dtype.str}
    constant = buffers.compiled.program.constants.get(buffers.compiled.tensors[name].storage)

    def place(addresses: CData) -> NDArray[Any]:
        base = _Bytes(interface | {"data": (addresses[buffer] + start, read_only)})
        base.owners.append(constant)
        return np.asarray(base)

    return place


def _take_back(lent: Sequence[tuple[weakref.ref[Any], weakref.ref[Any]]], run: RunState) -> None:
    for view, base in lent:
        if (array := view()) is not None:
            array.flags.writeable = False
        if (kept := base()) is not None:
            kept.owners += [
                backing(owner)[0] if isinstance(owner, Tensor) else owner
                for owner in run.owners
                if not (isinstance(owner, Tensor) and owner.device)
            ]
