"""Writes .tflite files, tensor by tensor and operator by operator."""

import io
import zipfile
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from armlab.formats.tflite import schema
from armlab.formats.tflite.metadata_writer import pack_metadata
from armlab.formats.tflite.tables import Table, pack
from armlab.graph.metadata import Metadata
from armlab.memory import Quantization

_LARGEST_OLD_CODE = 127
_TYPE_CODES = {name: code for code, name in schema.TYPE_NAMES.items()}
Scales = Quantization | tuple[Any, ...] | None  # a tuple is (scale, zero point[, axis])


class Writer:
    """Tensors are known by their indices in `graph`, which is the subgraph being written."""

    def __init__(self, description: str = "") -> None:
        self.model = Table("Model", version=schema.VERSION, description=description, subgraphs=[])
        self.model.buffers, self.model.operator_codes = [Table("Buffer")], []
        self.model.signature_defs, self.model.metadata = [], []
        self._codes: dict[tuple[str, bool, int], int] = {}
        self._files: dict[str, str | bytes] = {}
        self.start_subgraph()

    def start_subgraph(self) -> None:
        self.graph = Table("SubGraph", tensors=[], operators=[], inputs=[], outputs=[])
        self.model.subgraphs.append(self.graph)

    def tensor(
        self,
        shape: Sequence[int],
        dtype: DTypeLike,
        quantization: Scales = None,
        name: str | None = None,
        **fields: Any,
    ) -> int:
        """A length of -1 is free. The `fields` are the schema's, such as `is_variable`."""
        index, kind = len(self.graph.tensors), _TYPE_CODES[str(dtype)]
        fields |= {"shape_signature": list(shape)} if -1 in shape else {}
        name = f"t{index}" if name is None else name
        tensor = Table("Tensor", shape=[abs(n) for n in shape], type=kind, name=name, **fields)
        tensor.quantization = None if quantization is None else _scales(quantization)
        self.graph.tensors.append(tensor)
        return index

    def input(self, *arguments: Any, **keywords: Any) -> int:
        self.graph.inputs.append(index := self.tensor(*arguments, **keywords))
        return index

    def output(self, *arguments: Any, **keywords: Any) -> int:
        self.graph.outputs.append(index := self.tensor(*arguments, **keywords))
        return index

    def constant(self, values: Any, quantization: Scales = None, **keywords: Any) -> int:
        """Python's integers become int32."""
        array = values if isinstance(values, np.ndarray) else np.array(values, np.int32)
        keywords = {"shape": array.shape, "dtype": array.dtype} | keywords
        buffer = self._buffer(array.tobytes())
        return self.tensor(quantization=quantization, buffer=buffer, **keywords)

    def operator(
        self,
        kind: str,
        inputs: Sequence[int],
        outputs: Sequence[int],
        table: str | None = None,
        custom: bytes | None = None,
        version: int = 1,
        **options: Any,
    ) -> Table:
        """`table` names the options, as "Conv2D" does. `custom` has a custom operator's bytes."""
        operator = Table("Operator", inputs=list(inputs), outputs=list(outputs))
        operator.opcode_index = self._code(kind, custom is not None, version)
        operator.custom_options = np.frombuffer(bytes(custom), np.uint8) if custom else None
        if table:
            name = f"{table.removesuffix('Options')}Options"
            union = "" if name in schema.CODES["BuiltinOptions"] else "2"
            code = schema.CODES[f"BuiltinOptions{union}"][name]
            spec = options.pop("quant_spec", None)
            newer = {schema.QUANT_SPEC_FIELD: np.array(spec, np.uint8)} if spec else {}
            setattr(operator, f"builtin_options{union}_type", code)
            setattr(operator, f"builtin_options{union}", Table(name, newer, **options))
        self.graph.operators.append(operator)
        return operator

    def sign(self, key: str, inputs: Mapping[str, int], outputs: Mapping[str, int]) -> None:
        """Gives the subgraph a signature, with these names for its tensors."""
        signature = Table("SignatureDef", signature_key=key)
        signature.subgraph_index = len(self.model.subgraphs) - 1
        signature.inputs, signature.outputs = (
            [Table("TensorMap", name=name, tensor_index=index) for name, index in side.items()]
            for side in (inputs, outputs)
        )
        self.model.signature_defs.append(signature)

    def describe(self, metadata: Metadata) -> None:
        """Adds the metadata, whose `tensors` go by the names of inputs and outputs."""
        ends = [
            [
                [(graph.tensors[index].name, graph.tensors[index].shape) for index in side]
                for side in (graph.inputs, graph.outputs)
            ]
            for graph in self.model.subgraphs
        ]
        notes, files = pack_metadata(metadata, ends)
        self._files |= files
        self.attach(schema.METADATA_NAME, notes)

    def attach(self, name: str, data: bytes) -> None:
        """Adds an entry to the model's metadata, in the place of any of that name."""
        others = [entry for entry in self.model.metadata if entry.name != name]
        self.model.metadata = [*others, Table("Metadata", name=name, buffer=self._buffer(data))]

    def pack(self, files: Mapping[str, str | bytes] | None = None) -> bytes:
        """`files` are appended as a ZIP, with those of the metadata."""
        packed = io.BytesIO(pack(self.model, schema.IDENTIFIER))
        if files := {**self._files, **(files or {})}:
            with zipfile.ZipFile(packed, "a") as archive:
                for name, contents in files.items():
                    archive.writestr(zipfile.ZipInfo(name), contents)
        return packed.getvalue()

    def _buffer(self, data: bytes) -> int:
        self.model.buffers.append(Table("Buffer", data=np.frombuffer(data, np.uint8)))
        return len(self.model.buffers) - 1

    def _code(self, kind: str, is_custom: bool, version: int) -> int:
        if (kind, is_custom, version) not in self._codes:
            number = schema.CODES["BuiltinOperator"]["CUSTOM" if is_custom else kind]
            code = Table("OperatorCode", builtin_code=number, version=version)
            code.deprecated_builtin_code = min(number, _LARGEST_OLD_CODE)
            code.custom_code = kind if is_custom else None
            self._codes[kind, is_custom, version] = len(self.model.operator_codes)
            self.model.operator_codes.append(code)
        return self._codes[kind, is_custom, version]


def _scales(given: Quantization | tuple[Any, ...]) -> Table:
    if isinstance(given, Quantization):
        given = given.scale, given.zero_point, given.axis or 0
    scale, zero_point, axis = (*given, 0)[:3]
    scales = np.array(scale, np.float32, ndmin=1)
    points = np.broadcast_to(zero_point, scales.shape).astype(np.int64)
    return Table(
        "QuantizationParameters", scale=scales, zero_point=points, quantized_dimension=axis
    )
