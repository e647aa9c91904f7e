"""The C functions that LiteRT calls. Each finds its Python object, and reports what that raises.

They and the delegate's struct are never freed: an array from `interpreter.tensor` keeps LiteRT's
half of an interpreter alive after Python's half, which holds the delegate, is gone.
"""

from collections.abc import Callable
from itertools import count
from typing import Protocol

from armlab._native import CData
from armlab._native import litert_abi as abi
from armlab._native.litert_abi import ERROR, NO_HANDLE, OK, address, callback, ffi
from armlab.errors import ArmlabError, BackendError
from armlab.memory.weak import WeakValues


class Handler(Protocol):
    """A kernel is known by a number, which is its node's user data."""

    error: BaseException | None

    def claim(self, context: CData) -> None: ...
    def add_kernel(self, key: int, context: CData, subset: CData) -> None: ...
    def prepare(self, key: int, context: CData) -> None: ...
    def invoke(self, key: int, context: CData) -> None: ...
    def free(self, key: int, context: CData) -> None: ...
    def copy_from_handle(self, handle: int, tensor: CData) -> None: ...
    def free_handle(self, handle: int) -> None: ...


_by_struct = WeakValues[int, Handler]()
_by_kernel = WeakValues[int, Handler]()
_keys = count(1)


def new_delegate(handler: Handler) -> CData:
    struct = abi.unowned("Delegate")
    struct.Prepare, struct.flags = _claim, abi.ALLOW_DYNAMIC_TENSORS
    struct.CopyFromBufferHandle, struct.FreeBufferHandle = _copy_from_handle, _free_handle
    _by_struct[address(struct)] = handler
    return struct


def replace_nodes(context: CData, nodes: list[int], struct: CData) -> None:
    """LiteRT groups the nodes, and calls init for each group."""
    kernel = ffi.new("Registration *", {"custom_name": _NAME, "version": 1})
    kernel.init, kernel.free, kernel.prepare, kernel.invoke = _init, _free, _prepare, _invoke
    array = abi.new_integers(nodes)
    if context.ReplaceNodeSubsetsWithDelegateKernels(context, kernel[0], array, struct):
        raise BackendError("LiteRT did not hand over the nodes")


def _guarded(context: CData, handler: Handler | None, call: Callable[[Handler], None]) -> int:
    if handler is None:
        abi.report(context, "armlab: the delegate is gone, or its kernel could not be made")
        return ERROR
    try:
        call(handler)
    except BaseException as error:
        handler.error = error
        abi.report(context, f"armlab: {error if isinstance(error, ArmlabError) else repr(error)}")
        return ERROR
    return OK


@callback("int(Context *, Delegate *)", ERROR)
def _claim(context: CData, struct: CData) -> int:
    return _guarded(context, _by_struct.get(address(struct)), lambda it: it.claim(context))


@callback("void *(Context *, Subset *, size_t)")
def _init(context: CData, subset: CData, length: int) -> CData:
    """It has no status. After a failure the number finds nothing, and so prepare fails."""

    def add(handler: Handler) -> None:
        handler.add_kernel(key, context, subset)
        _by_kernel[key] = handler

    key = next(_keys)
    _guarded(context, _by_struct.get(address(subset.delegate)), add)
    return ffi.cast("void *", key)


@callback("int(Context *, Node *)", ERROR)
def _prepare(context: CData, node: CData) -> int:
    key = address(node.user_data)
    return _guarded(context, _by_kernel.get(key), lambda it: it.prepare(key, context))


@callback("int(Context *, Node *)", ERROR)
def _invoke(context: CData, node: CData) -> int:
    key = address(node.user_data)
    return _guarded(context, _by_kernel.get(key), lambda it: it.invoke(key, context))


@callback("void(Context *, void *)")
def _free(context: CData, data: CData) -> None:
    """A dying interpreter takes no report, so Python prints what this raises."""
    if handler := _by_kernel.pop(address(data)):
        handler.free(address(data), context)


@callback("int(Context *, Delegate *, int, Tensor *)", ERROR)
def _copy_from_handle(context: CData, struct: CData, handle: int, tensor: CData) -> int:
    handler = _by_struct.get(address(struct))
    return _guarded(context, handler, lambda it: it.copy_from_handle(handle, tensor))


@callback("void(Context *, Delegate *, int *)")
def _free_handle(context: CData, struct: CData, handle: CData) -> None:
    if handler := _by_struct.get(address(struct)):
        handler.free_handle(handle[0])
    handle[0] = NO_HANDLE


_NAME = abi.unowned("char", len(b"armlab\0"))
_NAME[0:6] = b"armlab"
