"""Writes .tflite files with LiteRT's schema, for the tests and for the digit classifier."""

import io
import zipfile

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema


def _table(kind, **fields):
    table = getattr(schema, f"{kind}T")()
    for name, value in fields.items():
        getattr(table, name)  # a misspelt field would be left out unnoticed
        setattr(table, name, value)
    return table


class Writer:
    """Tensors are known by their indices. A quantisation is (scale, zero point[, axis])."""

    def __init__(self, description=""):
        self.graph = _table("SubGraph", tensors=[], operators=[], inputs=[], outputs=[])
        self.model = _table("Model", version=3, subgraphs=[self.graph], description=description)
        self.model.buffers, self.model.operatorCodes = [_table("Buffer")], []

    def tensor(self, shape, dtype, quantization=None, name=None, **fields):
        index = len(self.graph.tensors)
        kind = getattr(schema.TensorType, str(dtype).upper())
        name = f"t{index}" if name is None else name
        tensor = _table("Tensor", shape=list(shape), type=kind, name=name, **fields)
        if quantization is not None:
            scale, zero_point, axis = (*quantization, 0)[:3]
            scales = np.atleast_1d(scale)
            tensor.quantization = _table(
                "QuantizationParameters",
                scale=scales.tolist(),
                zeroPoint=np.broadcast_to(zero_point, scales.shape).tolist(),
                quantizedDimension=axis,
            )
        self.graph.tensors.append(tensor)
        return index

    def input(self, *arguments, **keywords):
        self.graph.inputs.append(self.tensor(*arguments, **keywords))
        return self.graph.inputs[-1]

    def output(self, *arguments, **keywords):
        self.graph.outputs.append(self.tensor(*arguments, **keywords))
        return self.graph.outputs[-1]

    def constant(self, values, quantization=None, **keywords):
        """Python's integers become int32."""
        array = values if isinstance(values, np.ndarray) else np.array(values, np.int32)
        self.model.buffers.append(_table("Buffer", data=np.frombuffer(array.tobytes(), np.uint8)))
        keywords = {"shape": array.shape, "dtype": array.dtype} | keywords
        return self.tensor(
            quantization=quantization, buffer=len(self.model.buffers) - 1, **keywords
        )

    def operator(self, kind, inputs, outputs, table=None, custom=None, **options):
        """`table` names the options, as "Conv2D" does. `custom` has a custom operator's bytes."""
        code = getattr(schema.BuiltinOperator, kind if custom is None else "CUSTOM")
        self.model.operatorCodes.append(
            _table(
                "OperatorCode",
                builtinCode=code,
                deprecatedBuiltinCode=min(code, 127),
                customCode=None if custom is None else kind,
            )
        )
        operator = _table("Operator", inputs=list(inputs), outputs=list(outputs))
        operator.opcodeIndex = len(self.model.operatorCodes) - 1
        operator.customOptions = custom and np.frombuffer(bytes(custom), np.uint8)
        if table is not None:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, f"{table}Options")
            operator.builtinOptions = _table(f"{table}Options", **options)
        self.graph.operators.append(operator)
        return operator

    def pack(self, files=None):
        """`files` are appended as a ZIP, by name."""
        builder = flatbuffers.Builder(0)
        builder.Finish(self.model.Pack(builder), b"TFL3")
        packed = io.BytesIO(builder.Output())
        if files:
            with zipfile.ZipFile(packed, "a") as archive:
                for name, contents in files.items():
                    archive.writestr(zipfile.ZipInfo(name), contents)
        return packed.getvalue()

    def describe(self, name, description, mean, std, label_file):
        """Adds the metadata of a classifier of one image."""
        builder = flatbuffers.Builder(0)

        def table(offsets, small=()):
            builder.StartObject(8)
            for field, offset in offsets.items():
                builder.PrependUOffsetTRelativeSlot(field, offset, 0)
            for field, number in dict(small).items():
                builder.PrependUint8Slot(field, number, 0)
            return builder.EndObject()

        def list_of(offset):
            builder.StartVector(4, 1, 4)
            builder.PrependUOffsetTRelative(offset)
            return builder.EndVector()

        text, image_content, normalization, axis_labels = builder.CreateString, 2, 1, 2
        moments = [builder.CreateNumpyVector(np.float32([each])) for each in (mean, std)]
        unit = table({1: table(dict(enumerate(moments)))}, {0: normalization})
        content = table({1: table({})}, {0: image_content})
        image = table({0: text("image"), 3: content, 4: list_of(unit)})
        labels = table({0: text(label_file)}, {2: axis_labels})
        scores = table({0: text("probability"), 6: list_of(labels)})
        graph = table({2: list_of(image), 3: list_of(scores)})
        builder.Finish(table({0: text(name), 1: text(description), 3: list_of(graph)}), b"M001")
        self.model.buffers.append(_table("Buffer", data=np.frombuffer(builder.Output(), np.uint8)))
        entry = _table("Metadata", name="TFLITE_METADATA", buffer=len(self.model.buffers) - 1)
        self.model.metadata = [entry]
