"""The element types and the weights of an ONNX file, with those kept in files beside it."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, ValueInfoProto, helper, numpy_helper

from armlab.errors import FormatError
from armlab.formats.files import MAX_FILE_BYTES
from armlab.memory.info import DTYPE_NAMES

Array = NDArray[Any]


def text_of(name: str | bytes) -> str:
    """Protobuf hands over bytes where a file's text is not UTF-8."""
    return name.decode(errors="replace") if isinstance(name, bytes) else name


def type_name(code: int) -> str:
    """NumPy's name for an element type, such as "float32", "bfloat16" or "int4"."""
    if code == TensorProto.STRING:
        return "string"
    try:
        return str(helper.tensor_dtype_to_np_dtype(code).name)
    except KeyError:
        raise FormatError(f"the element type {code} is unknown") from None


def working_type(name: str) -> str | None:
    """The type that armlab computes in for it, if any: every float becomes float32."""
    if "float" in name:
        return "float32"
    if name in ("int2", "int4", "uint2", "uint4"):
        return f"{name[:-1]}8"
    return name if name in DTYPE_NAMES and name != "complex64" else None


class Declaration(NamedTuple):
    """What a file says of a value. A length that is free is its name, which may be empty."""

    dtype: str  # "" for what is no tensor, or not stated
    shape: tuple[int | str, ...] | None

    @classmethod
    def of(cls, value: ValueInfoProto) -> "Declaration":
        tensor = value.type.tensor_type
        lengths = (d.dim_value if d.dim_value > 0 else d.dim_param for d in tensor.shape.dim)
        shape = tuple(n if isinstance(n, int) else text_of(n) for n in lengths)
        dtype = type_name(tensor.elem_type) if tensor.elem_type else ""
        return cls(dtype, shape if tensor.HasField("shape") else None)

    @property
    def free_axes(self) -> tuple[int, ...]:
        return tuple(axis for axis, n in enumerate(self.shape or ()) if isinstance(n, str))

    @property
    def smallest_shape(self) -> tuple[int, ...]:
        return tuple(1 if isinstance(length, str) else length for length in self.shape or ())


class Weights:
    """Reads each tensor once. `path` is the model's own, if it came from the disk."""

    def __init__(self, path: Path | None) -> None:
        self._path, self._external_bytes = path, 0
        self._read: dict[int, tuple[TensorProto, Array]] = {}

    def array(self, tensor: TensorProto) -> Array:
        """In its working type, if it has one."""
        if id(tensor) not in self._read:
            try:
                self._read[id(tensor)] = tensor, self._decode(tensor)
            except (ValueError, TypeError, OverflowError) as error:
                raise FormatError(f"the tensor {text_of(tensor.name)!r}: {error}") from None
        return self._read[id(tensor)][1]

    def _decode(self, tensor: TensorProto) -> Array:
        dtype = working_type(type_name(tensor.data_type))
        if min(tensor.dims, default=0) < 0 or len(tensor.dims) > 32:
            raise FormatError("its shape is not valid")
        if math.prod(tensor.dims) > MAX_FILE_BYTES:
            raise FormatError(f"its shape {tuple(tensor.dims)} is past the limit of a file's size")
        if dtype is None:
            return np.empty(0)
        if tensor.data_location == TensorProto.EXTERNAL:
            held = self._external(tensor)
            tensor = TensorProto(dims=tensor.dims, data_type=tensor.data_type, raw_data=held)
        with np.errstate(all="ignore"):
            array = numpy_helper.to_array(tensor)
            return np.asarray(array.view(np.uint8) != 0 if dtype == "bool" else array, dtype)

    def _external(self, tensor: TensorProto) -> bytes:
        entries = {entry.key: text_of(entry.value) for entry in tensor.external_data}
        file = self._beside_model(entries.get("location", ""))
        size, offset = file.stat().st_size, int(entries.get("offset", 0))
        bits = helper.tensor_dtype_to_np_dtype(tensor.data_type).itemsize * 8
        whole = min(size - offset, math.prod(tensor.dims) * bits // 8)
        length = int(entries.get("length", whole))
        if offset < 0 or not 0 <= length <= size - offset:
            raise FormatError(f"its bytes lie past the end of '{file.name}'")
        self._external_bytes += length
        if self._external_bytes > MAX_FILE_BYTES:
            raise FormatError(f"the model's weights pass the limit of {MAX_FILE_BYTES:,} bytes")
        try:
            with file.open("rb") as opened:
                opened.seek(offset)
                return opened.read(length)
        except OSError as error:
            raise FormatError(f"cannot read '{file.name}': {error.strerror}") from None

    def _beside_model(self, location: str) -> Path:
        if self._path is None:
            raise FormatError(
                f"its data is in {location!r}, beside the model; open the model by its path"
            )
        try:
            file = (self._path.parent / location).resolve()
            # In a hub's cache both files are links into one other folder.
            is_linked = (
                file.parent == self._path.resolve().parent and Path(location).name == location
            )
            is_inside = is_linked or file.is_relative_to(self._path.parent.resolve())
            if not is_inside or Path(location).is_absolute():
                raise FormatError(f"its data is in {location!r}, outside the model's folder")
            if file.is_file():
                return file
        except (OSError, RuntimeError):  # a name that is too long, or a loop of links
            pass
        raise FormatError(f"its data is in {location!r}, but no such file is beside the model")
