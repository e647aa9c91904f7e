"""A custom operator's code, and one object of its class in a plan."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from armlab._native import CData
from armlab.compiler.backend import Kernel
from armlab.compiler.program import Operation, Program
from armlab.compiler.steps import Step
from armlab.errors import ArmlabError, CallbackError, DTypeError
from armlab.graph.custom import Bytes
from armlab.graph.operator import Operator, blame
from armlab.graph.structure import Node
from armlab.memory import Device, TensorInfo
from armlab.memory.devices import HOST_BACKENDS
from armlab.memory.info import dense
from armlab.primitives import Term
from armlab.runtime.extend.c_code import CCode, scalar_parameters
from armlab.runtime.extend.callbacks import Callbacks
from armlab.runtime.extend.hooks import (
    RunState,
    Views,
    python_hook,
    refuse_returned,
    store_assigned,
)
from armlab.runtime.extend.opaque import Context, Tensors, opaque_node
from armlab.runtime.extend.opencl_code import opencl_kernel
from armlab.runtime.extend.sources import Source
from armlab.runtime.image.buffers import Buffers


@dataclass(frozen=True, eq=False)
class CustomCode:
    """What `Operator.custom` holds."""

    made_by: type
    dtypes: tuple[str, ...]  # with none, it takes any
    user_data: Any
    c: CCode | None
    opencl: Source | None

    @property
    def hints(self) -> tuple[str, ...]:
        """The back end that it needs, whatever the order of preference."""
        return () if self.language("cpu") else ("opencl",)

    def language(self, backend: str) -> str | None:
        """What a back end runs: "cpu" prefers C, and "reference" Python."""
        if backend not in HOST_BACKENDS:
            return "opencl" if backend == "opencl" and self.opencl else None
        has = {"c": self.c is not None, "python": hasattr(self.made_by, "invoke")}
        order = ("c", "python") if backend == "cpu" else ("python", "c")
        return next((language for language in order if has[language]), None)


class Instance:
    def __init__(self, operator: Operator, node: Node, callbacks: Callbacks, run: RunState) -> None:
        self._operator, self._node, self._callbacks, self._run = operator, node, callbacks, run
        self.custom: CustomCode = operator.custom
        self.values = operator.check_parameters(node.parameters)
        self._tensors, self.context = Tensors(), Context(user_data=self.custom.user_data)
        self._prepared_for: list[TensorInfo | None] | None = None
        self._subject = f"node {node.name!r}"
        self.language: str | None = None
        self.device: Device | None = None
        given = dict(self.values)
        for parameter in operator.parameters:
            if isinstance(parameter.kind, Bytes) and given[parameter.name] is not None:
                given[parameter.name] = bytes.fromhex(given[parameter.name])
        self._object = self._call("init", partial(self.custom.made_by, **given))
        callbacks.defer_free(self, operator.name, "free", self._subject, self._object)

    def prepare(self, given: Sequence[Term | None], threads: int = 1) -> list[TensorInfo]:
        """The outputs' types. The object is asked only if the inputs' types are new."""
        infos, context = [dense(term.info) if term else None for term in given], self.context
        if infos != self._prepared_for:
            self._operator.check_count(given)
            self._check_types(given)
            self._prepared_for = None
            context.node = opaque_node(self._tensors, self._node, given, ())
            context.inputs, context.outputs, context.threads = context.node.inputs, (), threads
            results = self._checked(self._call("prepare", self._object.prepare, context, *infos))
            context.node = opaque_node(self._tensors, self._node, given, results)
            context.outputs, self._prepared_for = context.node.outputs, infos
        return [tensor.info for tensor in context.outputs]

    def select(self, operation: Operation, program: Program) -> Kernel:
        name = f"{self._operator.name}_{self.language}"
        if self.device is None or self.custom.opencl is None:
            return Kernel(name, "it calls back into Python" if self.language == "python" else "")
        context, ends = self.context, (operation.inputs, operation.outputs)
        size, arguments = context.global_size, context.arguments
        if size is None:
            size = (math.prod(context.outputs[0].shape),)
        if arguments is None:
            arguments = [self.values[p.name] for p in scalar_parameters(self._operator.parameters)]
        try:
            kernel = opencl_kernel(self.custom.opencl, self.device, program, ends, size, arguments)
        except ArmlabError as error:
            raise blame(self._subject, error) from None
        return Kernel(name, code=kernel)

    def load(self, native: CData, step: Step, buffers: Buffers) -> list[object]:
        """Makes the step's hook, and returns what that points to."""
        if self.language == "python" or self.custom.c is None:
            return [python_hook(native, step, buffers, self._run, self._invoke)]
        return self.custom.c.load(native, self.operands(step), buffers, self.context, self.values)

    def operands(self, step: Step) -> list[str | None]:
        """The plan's tensor for each port, and then for each output."""
        return [*self._by_port(step.inputs), *step.outputs]

    def reset(self) -> None:
        self._callbacks.call_if_defined(self._operator.name, "reset", self._subject, self._object)

    def _invoke(self, inputs: Views, outputs: Views) -> None:
        arguments = self.context, self._by_port(inputs), (given := list(outputs))
        invoke, name = self._object.invoke, self._operator.name
        result = self._callbacks.call(name, "invoke", self._subject, invoke, *arguments)
        who = f"{self._subject}: invoke of {name}"
        store_assigned(given, outputs, who)
        refuse_returned(result, [*outputs, *given], who)

    def _by_port(self, given: Sequence[Any]) -> list[Any]:
        remaining = iter(given)
        return [None if port is None else next(remaining) for port in self.context.inputs]

    def _call(self, name: str, function: Any, *arguments: Any) -> Any:
        operator = self._operator.name
        return self._callbacks.call(
            operator, name, self._subject, function, *arguments, named=False
        )

    def _check_types(self, given: Sequence[Term | None]) -> None:
        for term in filter(None, given) if self.custom.dtypes else ():
            if term.dtype not in self.custom.dtypes:
                raise DTypeError(
                    f"it takes {' or '.join(self.custom.dtypes)}, not {term.dtype}; "
                    "cast the input, or see custom_op(dtypes=...)"
                )

    def _checked(self, given: Any) -> list[TensorInfo]:
        results = list(given) if isinstance(given, list | tuple) else [given]
        subject, count = f"prepare of {self._operator.name}", len(self._node.outputs)
        if not all(isinstance(info, TensorInfo) for info in results):
            raise CallbackError(f"{subject} must return a TensorInfo an output, not {given!r}")
        if len(results) != count:
            raise CallbackError(
                f"{subject} gives {len(results)} outputs, but the node has {count}; "
                "name them in custom_op(..., outputs=[...])"
            )
        return results
