"""The back end "litert": a delegate of armlab's that gives each partition to an interpreter."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from numpy.typing import NDArray

from armlab.errors import ArgumentTypeError, BackendError, ShapeError
from armlab.memory import TensorInfo
from armlab.runtime.extend.delegate import Delegate
from armlab.runtime.extend.opaque import Context, OpaqueNode, OpaqueTensor, Partition


class LiteRT(Delegate):
    """Without `xnnpack`, only LiteRT's built-in kernels run."""

    def __init__(self, xnnpack: bool = True) -> None:
        if find_spec("ai_edge_litert") is None:
            raise BackendError("the back end 'litert' needs LiteRT: pip install 'armlab[litert]'")
        if not isinstance(xnnpack, bool):
            raise ArgumentTypeError(f"xnnpack is True or False, not {xnnpack!r}")
        self._xnnpack = xnnpack

    def supports(self, node: OpaqueNode) -> bool | str:
        from armlab.litert.partition_model import source_of

        if isinstance(reason := source_of(node), str):
            return reason
        if node.lacking:
            try:
                self.output_infos(node)
            except (RuntimeError, ValueError) as error:
                return " ".join(str(error).split())
        return True

    def output_infos(self, node: OpaqueNode) -> list[TensorInfo]:
        """LiteRT derives them in a model of this node alone."""
        inputs = [each for each in dict.fromkeys(node.inputs) if each and each.constant is None]
        interpreter = _interpreter([node], inputs, node.outputs, 1, self._xnnpack)
        return [
            TensorInfo(detail["shape"].tolist(), t.dtype, quantization=t.info.quantization)
            for t, detail in zip(node.outputs, interpreter.get_output_details(), strict=True)
        ]

    def kernel(self, partition: Partition) -> "Interpreter":
        return Interpreter(partition, self._xnnpack)


class Interpreter:
    """A plan shows this name as the step's kernel."""

    def __init__(self, partition: Partition, xnnpack: bool) -> None:
        self._partition, self._xnnpack = partition, xnnpack
        self._litert: Any = None

    def prepare(self, context: Context, *infos: TensorInfo) -> None:
        part = self._partition
        self._litert = litert = _interpreter(
            part.nodes, part.inputs, part.outputs, context.threads, self._xnnpack
        )
        self._inputs = [detail["index"] for detail in litert.get_input_details()]
        self._outputs = [detail["index"] for detail in litert.get_output_details()]

    def invoke(
        self, context: Context, inputs: Sequence[NDArray[Any]], outputs: Sequence[NDArray[Any]]
    ) -> None:
        litert = self._litert
        for index, view in zip(self._inputs, inputs, strict=True):
            litert.set_tensor(index, view)
        litert.invoke()
        for index, view, tensor in zip(self._outputs, outputs, context.outputs, strict=True):
            result = litert.get_tensor(index)
            if result.shape != view.shape:
                raise ShapeError(
                    f"{tensor.name!r} came out as {result.shape}, but the plan has {view.shape}; "
                    "a plan's shapes cannot depend on the data"
                )
            view[...] = result

    def reset(self) -> None:
        self._litert.reset_all_variables()

    def free(self) -> None:
        self._litert = None


def _interpreter(
    nodes: Sequence[OpaqueNode],
    inputs: Sequence[OpaqueTensor],
    outputs: Sequence[OpaqueTensor],
    threads: int,
    xnnpack: bool,
) -> Any:
    from ai_edge_litert import interpreter

    from armlab.litert.partition_model import write_model

    kernels = interpreter.OpResolverType
    made = interpreter.Interpreter(
        model_content=write_model(nodes, inputs, outputs),
        num_threads=threads,
        experimental_op_resolver_type=(
            kernels.AUTO if xnnpack else kernels.BUILTIN_WITHOUT_DEFAULT_DELEGATES
        ),
    )
    made.allocate_tensors()
    return made
