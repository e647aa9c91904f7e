"""The structs that LiteRT shares with a delegate, as far as armlab reads them.

LiteRT's wheel exports no function, so all calls go through the pointers in `Context`. It has no
headers either, so the structs hold only for the versions that tests/litert/test_abi.py has passed.
"""

import ctypes
import os
from collections.abc import Callable, Sequence
from importlib import metadata
from typing import Any

import cffi

from armlab._native import CData
from armlab.errors import AllocationError, BackendError

RELEASES = ("2.4",)

ffi: Any = cffi.FFI()
ffi.cdef("""
    typedef struct Context Context;
    typedef struct Delegate Delegate;
    typedef struct { int size; int data[]; } Integers;

    typedef struct {
        int type;
        char *data;
        Integers *dims;
        float scale;
        int32_t zero_point;
        int allocation_type;
        size_t bytes;
        void *allocation;
        char *name;
        Delegate *delegate;
        int buffer_handle;
        bool data_is_stale, is_variable;
        void *unread[4];
    } Tensor;

    typedef struct {
        Integers *inputs, *outputs, *intermediates, *temporaries;
        void *user_data;
    } Node;

    typedef struct { Delegate *delegate; Integers *nodes, *inputs, *outputs; } Subset;

    typedef struct {
        void *(*init)(Context *, Subset *, size_t);
        void (*free)(Context *, void *);
        int (*prepare)(Context *, Node *);
        int (*invoke)(Context *, Node *);
        void *profiling_string;
        int32_t builtin_code;
        char *custom_name;
        int version;
        uint64_t zeros[16]; /* it is passed by value, and grows with LiteRT's versions */
    } Registration;

    struct Context {
        size_t tensors_size;
        int (*GetExecutionPlan)(Context *, Integers **);
        Tensor *tensors;
        void *impl;
        int (*ResizeTensor)(Context *, Tensor *, Integers *);
        void (*ReportError)(Context *, const char *, ...);
        void *AddTensors, *GetNodeAndRegistration;
        int (*ReplaceNodeSubsetsWithDelegateKernels)(
            Context *, Registration, Integers *, Delegate *);
        int recommended_num_threads;
    };

    struct Delegate {
        void *data;
        int (*Prepare)(Context *, Delegate *);
        int (*CopyFromBufferHandle)(Context *, Delegate *, int, Tensor *);
        int (*CopyToBufferHandle)(Context *, Delegate *, int, Tensor *);
        void (*FreeBufferHandle)(Context *, Delegate *, int *);
        int64_t flags;
        uint64_t zeros[4];
    };

    void *calloc(size_t, size_t);
""")
_libc = ffi.dlopen(None)

OK, ERROR = 0, 1
NO_HANDLE = -1
ALLOW_DYNAMIC_TENSORS = 1
_PIPE_BYTES = 4096  # fits any pipe, so that a write never waits


def check_version() -> None:
    """Another layout of the structs would crash the process."""
    advice = f"pip install 'ai-edge-litert=={RELEASES[-1]}.*'"
    try:
        version = metadata.version("ai-edge-litert")
    except metadata.PackageNotFoundError:
        raise BackendError(f"the delegate needs LiteRT: {advice}") from None
    if ".".join(version.split(".")[:2]) not in RELEASES:
        raise BackendError(f"the delegate does not know the structs of LiteRT {version}: {advice}")


def address(pointer: CData) -> int:
    return int(ffi.cast("uintptr_t", pointer))


def integers(array: CData) -> tuple[int, ...]:
    return tuple(array.data[0 : array.size])


def new_integers(values: Sequence[int]) -> CData:
    """A list for LiteRT to read during one call."""
    return ffi.new("Integers *", [len(values), list(values)])


def given_integers(values: Sequence[int]) -> CData:
    """A list for LiteRT to keep, and to free."""
    array = unowned("int", 1 + len(values))
    array[0 : 1 + len(values)] = [len(values), *values]
    return ffi.cast("Integers *", array)


def unowned(kind: str, count: int = 1) -> CData:
    """Zeroed memory that Python never frees."""
    if not (memory := _libc.calloc(count, ffi.sizeof(kind))):
        raise AllocationError("there is no memory left")
    return ffi.cast(f"{kind} *", memory)


def callback(signature: str, failure: object = None) -> Callable[[Callable[..., Any]], CData]:
    """One that is never freed, since an interpreter may be destroyed while Python shuts down."""

    def make(function: Callable[..., Any]) -> CData:
        made = ffi.callback(signature, function, error=failure)
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(made))
        return made

    return make


def report(context: CData, message: str) -> None:
    context.ReportError(context, b"%s\n", ffi.new("char[]", message.encode(errors="replace")))


def memory_holds(start: int, data: bytes) -> bool:
    """It reads through a pipe, where an address that is not mapped is an error and not a crash."""
    source, sink = os.pipe()
    try:
        for offset in range(0, len(data), _PIPE_BYTES):
            wanted = data[offset : offset + _PIPE_BYTES]
            try:
                count = os.write(sink, ffi.buffer(ffi.cast("char *", start + offset), len(wanted)))
            except OSError:
                return False
            if os.read(source, count) != wanted:
                return False
        return True
    finally:
        os.close(source)
        os.close(sink)
