"""The Explorer: one operator, its operands, and the arithmetic of any element of its result."""

import inspect
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from armlab.errors import ArgumentError, ArgumentTypeError, ArmlabError
from armlab.explain.context import show
from armlab.explain.explanation import Explanation, NoTraceError
from armlab.explain.sample_run import SampleRun
from armlab.explain.samples import Sample, make_sample
from armlab.graph.definition import OperatorCall
from armlab.graph.operator import OPERATORS, Operator, blame
from armlab.primitives import Convolution
from armlab.ui.explorer.examples import clear_sample, offered_forms
from armlab.ui.explorer.grids import Point, Sides, TensorGrids
from armlab.ui.explorer.messages import (
    Controls,
    Definition,
    Paddings,
    Picture,
    Shown,
    Source,
    Trace,
)
from armlab.ui.explorer.operands import on_given, on_scene, with_element
from armlab.ui.explorer.specimen import specimen_of
from armlab.ui.explorer.still import explorer_still
from armlab.ui.microscope.view import MicroscopeView
from armlab.ui.shared.forms import Setting, describe_parameters
from armlab.ui.shared.messages import State
from armlab.ui.shared.pictures import Array, thumbnail
from armlab.ui.shared.view import View
from armlab.ui.still import Still
from armlab.ui.trace.stages import describe_element, one_stage_a_primitive
from armlab.ui.trace.still import arithmetic_still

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

    _STILL_FOLLOWS = ("_shown", "_controls")
    _definition = State[Definition | None](None)
    _controls = State[Controls | None](None)
    _pictures = State[list[Picture]]([])
    _shown = State[Shown | None](None)
    _microscope_id = State[str | None](None)  # while it is open

    def __init__(
        self, operator: Operator, operands: tuple[Any, ...], parameters: dict[str, Any]
    ) -> None:
        self._operator, self._forms = operator, offered_forms(operator)
        self._form = next(iter(self._forms.values()))
        self._given = on_given(operator, operands) if operands else None
        self._source: Source = "yours" if operands else "numbers"
        self._chosen: dict[str, Any] = {}
        try:
            for name, value in parameters.items():
                self._choose(name, value)
        except ArmlabError as error:
            raise blame(operator.name, error) from None
        self._sample = self._new_sample()
        self._pads_memory = self._slides_filters()
        self._sample_run: SampleRun | None = None
        self._inputs: list[TensorGrids] = []
        self._outputs: list[TensorGrids] = []
        self._focus: tuple[int, Point] = 0, (0, 0, 0)
        self._reach: Sides = (0, 0, 0, 0)
        self._microscope: MicroscopeView | None = None
        definition = Definition(
            name=operator.name,
            about=(inspect.getdoc(operator.function) or "").replace("`", "").split("\n\n"),
            parameters=describe_parameters(operator),
            types=list(self._forms),
            sources=["numbers", "image", "yours"] if operands else ["numbers", "image"],
        )
        super().__init__("explorer", _definition=definition)
        self._run()

    @property
    def parameters(self) -> dict[str, Any]:
        """As the controls have them now."""
        return dict(self._sample.parameters)

    @property
    def outputs(self) -> dict[str, Array]:
        """Copies of the results, or none while the operator refuses its operands."""
        return {grids.name: grids.array.copy() for grids in self._outputs}

    def close(self) -> None:
        if self.comm is not None:
            self._on_microscope(False)
        super().close()

    def _still(self) -> Still:
        with self._lock:
            shown, controls = self._shown, self._controls
        assert shown is not None and controls is not None
        tensors = [*shown["inputs"], *shown["outputs"]]
        still = explorer_still(self._operator.name, controls["values"], tensors, controls["fault"])
        if trace := shown["trace"]:
            still += arithmetic_still(trace["element"], trace["stages"], trace["reason"])
        return still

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
        forms = (self._form._replace(channels=n) for n in (self._form.channels, None, 2, 3, 4))
        fitting = (f for f in forms if self._with_choices(make(self._operator, f, 0)).fits())
        self._form = next(fitting, self._form)
        return self._with_choices(clear_sample(self._operator, self._form, make))

    def _slides_filters(self) -> bool:
        primitive = self._sample.lower()[0].primitive if self._sample.fits() else None
        return isinstance(primitive, Convolution) and not primitive.of_matrices

    def _run(self) -> None:
        earlier = [grids.lengths for grids in self._outputs]
        self._sample_run, self._inputs, self._outputs, fault = None, [], [], ""
        first = next(iter(self._sample.operands.values()))
        padded = self._pads_memory and first is not None and first.array.ndim > 1
        padding = _MEMORY_PADDING if padded else ()
        try:
            self._sample_run = run = SampleRun(self._sample, padding=padding)
        except ArmlabError as error:
            operands, fault = [t for t in self._sample.tensors() if t is not None], str(error)
        else:
            operands = list(run.operands)
            self._outputs = [TensorGrids(name, tensor) for name, tensor in run.results.items()]
        self._inputs = [TensorGrids(tensor.name, tensor) for tensor in operands]
        if self._outputs and earlier != [grids.lengths for grids in self._outputs]:
            grids = self._outputs[0]
            _, rows, columns = grids.lengths
            self._focus = 0, (0, rows // 2, columns // 2) if grids.is_large else (0, 0, 0)
        self._make_room_outside()
        with self.hold_sync():
            self._show_controls(fault)
            self._pictures = [_picture(g) for g in (*self._inputs, *self._outputs) if g.is_large]
            self._show_tensors()
        self._show_microscope()

    def _show_microscope(self) -> None:
        if self._microscope:
            self._microscope._follow(partial(specimen_of, self._sample))

    def _make_room_outside(self) -> None:
        """The first and the last result read furthest beyond the edges."""
        outside = []
        for grids in self._outputs[:1]:
            assert self._sample_run is not None
            with suppress(NoTraceError):
                for corner in ([0, 0, 0], [length - 1 for length in grids.lengths]):
                    outside += self._sample_run.explain(0, grids.index_of(corner)).outside
        self._reach, *_ = [grids.make_room(outside) for grids in self._inputs]

    def _show_controls(self, fault: str) -> None:
        self._controls = {
            "values": self._sample.parameters,
            "type": self._form.type,
            "channels": self._form.channels,
            "source": self._source,
            "pads_memory": self._pads_memory,
            "kernels": self._sample_run.kernels if self._sample_run else [],
            "fault": fault,
        }

    def _show_tensors(self, follow: bool = True) -> None:
        explanation, trace = self._trace() if self._outputs else (Explanation(), None)
        outputs = []
        read = {
            s.name: {e.at for e in explanation.reads if e.tensor == s.name} for s in self._inputs
        }
        for grids in self._inputs if follow else ():
            beyond = [place.at for place in explanation.outside if place.tensor == grids.name]
            grids.follow([grids.point_of(index) for index in (*read[grids.name], *beyond)])
        output, (plane, row, column) = self._focus
        for number, grids in enumerate(self._outputs):
            if follow and number == output:
                grids.follow([(plane, row, column)])
            marked = [grids.index_of((plane, row, column))] if number == output else []
            outputs.append(grids.describe(marked))
        first, padding = self._inputs[0], None
        if any(first.tensor.info.padding):
            top, right, bottom, left = first.tensor.info.padding
            grid = first.describe_memory(read[first.name])
            padding = Paddings(grid=grid, memory=(top, right, bottom, left), operator=self._reach)
        self._shown = {
            "inputs": [
                each.describe(read[each.name], explanation.outside) for each in self._inputs
            ],
            "outputs": outputs,
            "focus": {"output": output, "point": self._focus[1]},
            "padding": padding,
            "trace": trace,
        }

    def _trace(self) -> tuple[Explanation, Trace]:
        assert self._sample_run is not None
        output, point = self._focus
        grids = self._outputs[output]
        index = grids.index_of(point)
        kernel = grids.array[index]
        element = describe_element(grids.name, index, kernel, grids.tensor.info)
        try:
            explanation = self._sample_run.explain(output, index)
        except NoTraceError as reason:
            trace = Trace(
                element=element, worked=None, verdict="none", reason=str(reason), stages=[]
            )
            return Explanation(), trace
        same = np.array_equal(explanation.value, kernel, equal_nan=True)
        infos = {each.name: each.tensor.info for each in self._inputs}
        return explanation, Trace(
            element=element,
            worked=show(explanation.value),
            verdict="same" if same else "order" if explanation.any_order else "differs",
            reason="",
            stages=one_stage_a_primitive(explanation, index, infos),
        )

    def _receive(self, widget: object, message: dict[str, Any], buffers: list[memoryview]) -> None:
        with self._lock:
            super()._receive(widget, message, buffers)

    def _refuse(self, error: ArmlabError) -> None:
        self._show_controls(str(error))

    def _on_set(self, name: str, value: Setting) -> None:
        self._choose(name, value)
        self._sample = self._with_choices(self._sample)
        if not self._sample.fits() and (fresh := self._new_sample()).fits():
            self._sample = fresh
        self._run()

    def _on_operands(self, source: Source, type: str, channels: int | None) -> None:
        if type != self._form.type:  # a quantisation suits one type
            self._chosen.pop("quantization", None)
        self._source, self._form = source, self._form._replace(type=type, channels=channels)
        self._sample = self._new_sample()
        self._run()

    def _on_pad(self, padded: bool) -> None:
        self._pads_memory = padded
        self._run()

    def _on_edit(self, name: str, point: Point, text: str) -> None:
        grids = next(grids for grids in self._inputs if grids.name == name)
        self._sample = with_element(self._sample, name, grids.index_of(point), text)
        self._run()

    def _on_focus(self, output: int, point: Point) -> None:
        if output < len(self._outputs):  # the browser may be a result behind
            lengths = self._outputs[output].lengths
            plane, row, column = np.clip(point, 0, np.subtract(lengths, 1)).tolist()
            self._focus = output, (plane, row, column)
            self._show_tensors()
            if self._microscope:
                grids = self._outputs[output]
                offset = np.dot(grids.index_of((plane, row, column)), grids.tensor.info.strides)
                with suppress(ArgumentError):  # another step of the operator may store it
                    self._microscope._seek_element(grids.name, int(offset))

    def _on_microscope(self, shown: bool) -> None:
        if self._microscope:
            self._microscope.close()
        self._microscope = MicroscopeView() if shown else None
        self._microscope_id = self._microscope.model_id if self._microscope else None
        if self._microscope:
            self._show_microscope()
            self._microscope._set_open(True)

    def _on_turn(self, name: str, planes: int) -> None:
        for grids in (*self._inputs, *self._outputs):
            if grids.name == name:
                grids.turn(planes)
        self._show_tensors(follow=False)


def _picture(grids: TensorGrids) -> Picture:
    made = thumbnail(grids.array, grids.tensor.info.layout, _PICTURE_SIDE)
    return Picture(
        name=grids.name, width=made["width"], height=made["height"], pixels=made["pixels"]
    )
