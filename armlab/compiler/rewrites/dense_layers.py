"""A rule that lets a dense layer take an image's rows as they come."""

from dataclasses import replace

from armlab.compiler.backend import Kernel
from armlab.compiler.program import Operation
from armlab.compiler.rewrites.editor import Editor
from armlab.memory import TensorInfo
from armlab.primitives import Convolution, Reshape


def unflatten_dense(editor: Editor, operation: Operation) -> None:
    """A dense layer on a flattened image is a convolution whose filter covers the image.

    It stays as it is unless a kernel would then accumulate, and so spare the image being whole.
    """
    layer, (flat, weights, *rest) = operation.primitive, operation.inputs
    assert isinstance(layer, Convolution)
    flatten, matrix = editor.source(operation, flat), editor.program.constants.get(weights)
    if layer.weight_axes != "OI" or not flatten or matrix is None or matrix.ndim != 2:
        return
    image, result = editor.infos[flatten.inputs[0]], editor.infos[operation.output]
    if (
        not isinstance(flatten.primitive, Reshape)
        or image.shape[:-3] != (1,)
        or image.layout == "NCHW"
        or image.dtype != "int8"
        or image.quantization != editor.infos[flat].quantization
        or image.shape[1] * image.shape[2] * image.shape[3] != matrix.shape[1]
        or not matrix.flags.c_contiguous
    ):
        return
    program, shape = editor.program, (len(matrix), *image.shape[1:])
    quantization = editor.infos[weights].quantization
    filters = program.temporary(weights, TensorInfo(shape, matrix.dtype, quantization=quantization))
    pixel = TensorInfo((1, 1, 1, len(matrix)), result.dtype, quantization=result.quantization)
    program.constants[filters], output = matrix.reshape(shape), program.temporary(flat, pixel)
    covering = replace(
        operation,
        primitive=replace(layer, weight_axes="OHWI"),
        inputs=(flatten.inputs[0], filters, *rest),
        output=output,
    )
    kernel = editor.backends[operation.backend].select(covering, program)
    if not isinstance(kernel, Kernel) or not kernel.accumulates:
        del program.constants[filters], program.infos[filters], program.infos[output]
        return
    editor.put(covering, beside=operation)
    editor.put(replace(operation, primitive=Reshape(), inputs=(output,), fused=(), reason=""))
    editor.remove_if_unread(flat, "its dense layer reads the image's rows", output)
