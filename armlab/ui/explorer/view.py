"""The Explorer: one operator, its operands, and the arithmetic of any element of its result."""

import inspect
import threading
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import traitlets

from armlab.errors import ArgumentError, ArgumentTypeError, ArmlabError
from armlab.explain.context import show
from armlab.explain.explanation import Explanation, NoTraceError
from armlab.explain.sample_run import SampleRun
from armlab.explain.samples import Sample, make_sample, usual_forms
from armlab.graph.definition import OperatorCall
from armlab.graph.operator import OPERATORS, Operator, blame
from armlab.primitives import Convolution
from armlab.ui.explorer.choices import on_given, on_scene, with_element
from armlab.ui.explorer.sheets import Sheet
from armlab.ui.explorer.still import explorer_still
from armlab.ui.explorer.working import describe_stages
from armlab.ui.shared.pictures import Array, thumbnail
from armlab.ui.shared.view import View
from armlab.ui.still import Still

_MEMORY_PADDING = (0, 3, 2, 0)  # unlike any convolution's, so that the two are told apart
_PICTURE_SIDE = 320


def explore(operator: OperatorCall | str, /, *operands: Any, **parameters: Any) -> "ExplorerView":
    """A widget to try an operator in: `al.explore(ops.conv2d, stride=2)`.

    Operands are arrays, tensors or files, which are copied. Needed ones that are left out
    get examples.
    """
    if isinstance(operator, OperatorCall):
        return ExplorerView(operator._operator, operands, parameters)
    if not isinstance(operator, str):
        raise ArgumentTypeError(f"explore takes an operator, such as ops.scale, not {operator!r}")
    if operator not in OPERATORS:
        raise ArgumentError(f"there is no operator {operator!r}; see dir(armlab.ops)")
    return ExplorerView(OPERATORS[operator], operands, parameters)


class ExplorerView(View):
    """What `explore` returns."""

    _STILL_FOLLOWS = ("_board",)
    _definition = traitlets.Dict().tag(sync=True)
    _controls = traitlets.Dict().tag(sync=True)
    _pictures = traitlets.List[dict[str, Any]]().tag(sync=True)
    _board = traitlets.Any(None).tag(sync=True)

    def __init__(
        self, operator: Operator, operands: tuple[Any, ...], parameters: dict[str, Any]
    ) -> None:
        self._operator, self._forms = operator, usual_forms(operator)
        self._form = next(iter(self._forms.values()))
        self._given = on_given(operator, operands) if operands else None
        self._source = "yours" if operands else "numbers"
        self._chosen: dict[str, Any] = {}
        try:
            for name, value in parameters.items():
                self._choose(name, value)
        except ArmlabError as error:
            raise blame(operator.name, error) from None
        self._sample = self._new_sample()
        self._pads_memory = self._slides_filters()
        self._trial: SampleRun | None = None
        self._inputs: list[Sheet] = []
        self._outputs: list[Sheet] = []
        self._focus: tuple[int, list[int]] = 0, [0, 0, 0]
        self._reach: list[int] = []
        self._turn = threading.Lock()
        definition = {
            "name": operator.name,
            "about": (inspect.getdoc(operator.function) or "").replace("`", "").split("\n\n"),
            "parameters": [parameter.describe() for parameter in operator.parameters],
            "types": list(self._forms),
            "sources": ["numbers", "image", *(["yours"] if operands else [])],
        }
        super().__init__("explorer", _definition=definition)
        self._run()

    @property
    def parameters(self) -> dict[str, Any]:
        """As the controls have them now."""
        return dict(self._sample.parameters)

    @property
    def outputs(self) -> dict[str, Array]:
        """Copies of the results, or none while the operator refuses its operands."""
        return {sheet.name: sheet.array.copy() for sheet in self._outputs}

    def _still(self) -> Still:
        with self._turn:
            parameters, fault = self._sample.parameters, self._controls["fault"]
            return explorer_still(self._operator.name, parameters, self._board, fault)

    def _choose(self, name: str, value: Any) -> None:
        declared = {parameter.name: parameter for parameter in self._operator.parameters}
        if name not in declared:
            raise ArgumentTypeError(f"it has no parameter {name!r}; it has {list(declared)}")
        self._chosen[name] = declared[name].check(value)
        if value is not None and (replaced := declared[name].kind.replaces):
            self._chosen[replaced] = None

    def _with_choices(self, sample: Sample) -> Sample:
        return replace(sample, parameters={**sample.parameters, **self._chosen})

    def _new_sample(self) -> Sample:
        if self._source == "yours" and self._given:
            return self._with_choices(self._given)
        make = on_scene if self._source == "image" else make_sample
        # A parameter may call for other channels, as a colour format does.
        for channels in (self._form.channels, None, 2, 3, 4):
            form = self._form._replace(channels=channels)
            if (sample := self._with_choices(make(self._operator, form))).fits():
                self._form = form
                return sample
        return self._with_choices(make(self._operator, self._form))

    def _slides_filters(self) -> bool:
        primitive = self._sample.lower()[0].primitive if self._sample.fits() else None
        return isinstance(primitive, Convolution) and not primitive.of_matrices

    def _run(self) -> None:
        earlier = [sheet.lengths for sheet in self._outputs]
        self._trial, self._inputs, self._outputs, fault = None, [], [], ""
        first = next(iter(self._sample.operands.values()))
        padded = self._pads_memory and first is not None and first.array.ndim > 1
        padding = _MEMORY_PADDING if padded else ()
        try:
            self._trial = trial = SampleRun(self._sample, padding=padding)
        except ArmlabError as error:
            operands, fault = [t for t in self._sample.tensors() if t is not None], str(error)
        else:
            operands = list(trial.operands)
            self._outputs = [Sheet(name, tensor) for name, tensor in trial.results.items()]
        self._inputs = [Sheet(tensor.name, tensor) for tensor in operands]
        if self._outputs and earlier != [sheet.lengths for sheet in self._outputs]:
            sheet = self._outputs[0]
            self._focus = 0, [0, *(n // 2 if sheet.is_large else 0 for n in sheet.lengths[1:])]
        self._make_room_outside()
        with self.hold_sync():
            self._show_controls(fault)
            self._pictures = [
                {"name": s.name, **thumbnail(s.array, s.tensor.info.layout, _PICTURE_SIDE)}
                for s in (*self._inputs, *self._outputs)
                if s.is_large
            ]
            self._show_board()

    def _make_room_outside(self) -> None:
        """The first and the last result read furthest beyond the edges."""
        outside = []
        for sheet in self._outputs[:1]:
            assert self._trial is not None
            for corner in ([0, 0, 0], [length - 1 for length in sheet.lengths]):
                with suppress(NoTraceError):
                    outside += self._trial.explain(0, sheet.index_of(corner)).outside
        self._reach, *_ = [sheet.make_room(outside) for sheet in self._inputs]

    def _show_controls(self, fault: str) -> None:
        self._controls = {
            "values": self._sample.parameters,
            "type": self._form.type,
            "channels": self._form.channels,
            "source": self._source,
            "padsMemory": self._pads_memory,
            "kernels": self._trial.kernels if self._trial else [],
            "fault": fault,
        }

    def _show_board(self, follow: bool = True) -> None:
        explanation, trace, outputs = Explanation(), None, []
        if self._outputs:
            explanation, trace = self._trace()
        read = {
            s.name: {e.at for e in explanation.reads if e.tensor == s.name} for s in self._inputs
        }
        for sheet in self._inputs if follow else ():
            beyond = [place.at for place in explanation.outside if place.tensor == sheet.name]
            sheet.follow([sheet.point_of(index) for index in (*read[sheet.name], *beyond)])
        output, (plane, row, column) = self._focus
        for number, sheet in enumerate(self._outputs):
            if follow and number == output:
                sheet.follow([(plane, row, column)])
            marked = [sheet.index_of((plane, row, column))] if number == output else []
            outputs.append(sheet.describe(marked, Explanation()))
        first, padding = self._inputs[0], None
        if any(first.tensor.info.padding):
            padding = {
                "grid": first.describe_memory(read[first.name]),
                "memory": first.tensor.info.padding,
                "operator": self._reach,
            }
        self._board = {
            "inputs": [sheet.describe(read[sheet.name], explanation) for sheet in self._inputs],
            "outputs": outputs,
            "focus": {"output": output, "point": self._focus[1]},
            "padding": padding,
            "trace": trace,
        }

    def _trace(self) -> tuple[Explanation, dict[str, Any]]:
        assert self._trial is not None
        output, point = self._focus
        sheet = self._outputs[output]
        index = sheet.index_of(point)
        kernel = sheet.array[index]
        trace: dict[str, Any] = {
            "element": f"{sheet.name}{list(index) or ''}",
            "kernel": show(kernel),
        }
        try:
            explanation = self._trial.explain(output, index)
        except NoTraceError as reason:
            return Explanation(), trace | {"stages": [], "verdict": "none", "reason": str(reason)}
        same = np.array_equal(explanation.value, kernel, equal_nan=True)
        infos = {each.name: each.tensor.info for each in self._inputs}
        return explanation, trace | {
            "stages": describe_stages(explanation, index, infos),
            "worked": show(explanation.value),
            "verdict": "same" if same else "order" if explanation.any_order else "differs",
        }

    def _receive(self, widget: object, message: dict[str, Any], buffers: list[memoryview]) -> None:
        with self._turn:
            super()._receive(widget, message, buffers)

    def _refuse(self, error: ArmlabError) -> None:
        self._show_controls(str(error))

    def _on_set(self, name: str, value: Any) -> None:
        self._choose(name, value)
        self._sample = self._with_choices(self._sample)
        if not self._sample.fits() and (fresh := self._new_sample()).fits():
            self._sample = fresh
        self._run()

    def _on_operands(self, source: str, type: str, channels: int | None) -> None:
        if type != self._form.type:  # a quantisation suits one type
            self._chosen.pop("quantization", None)
        self._source, self._form = source, self._form._replace(type=type, channels=channels)
        self._sample = self._new_sample()
        self._run()

    def _on_pad(self, padded: bool) -> None:
        self._pads_memory = padded
        self._run()

    def _on_edit(self, name: str, point: list[int], text: str) -> None:
        sheet = next(sheet for sheet in self._inputs if sheet.name == name)
        self._sample = with_element(self._sample, name, sheet.index_of(point), text)
        self._run()

    def _on_focus(self, output: int, point: list[int]) -> None:
        if output < len(self._outputs):  # the browser may be a result behind
            lengths = self._outputs[output].lengths
            held = [min(max(at, 0), n - 1) for at, n in zip(point, lengths, strict=True)]
            self._focus = output, held
            self._show_board()

    def _on_turn(self, name: str, planes: int) -> None:
        for sheet in (*self._inputs, *self._outputs):
            if sheet.name == name:
                sheet.turn(planes)
        self._show_board(follow=False)
