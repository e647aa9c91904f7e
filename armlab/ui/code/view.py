"""The Code view: a pipeline as Python, beside the source of the kernel of the chosen step."""

from collections.abc import Callable
from typing import TypedDict

from armlab.compiler.steps import Step
from armlab.errors import ArgumentTypeError
from armlab.graph.graph import Graph, structure_of
from armlab.lab.script import abridged, script_of_graph
from armlab.runtime.compile import compile
from armlab.runtime.plan import Plan
from armlab.ui.code.kernel_sources import Listing, listings_of
from armlab.ui.code.still import code_still
from armlab.ui.shared.colours import tensor_colour
from armlab.ui.shared.messages import State
from armlab.ui.shared.selection import Selection
from armlab.ui.shared.view import SelectingView
from armlab.ui.still import Still


class Script(TypedDict):
    text: str
    bytes: int
    abridged: bool  # most of the weights and files that are written into it are left out here


class StepName(TypedDict):
    node: str
    colour: str


class Kernel(TypedDict):
    step: int
    name: str
    backend: str
    remark: str
    files: list[str]
    listing: Listing | None


class CodeView(SelectingView):
    """Shows a graph as Python that runs, and the kernels of its plan: by default, the CPU's."""

    _script_shown = State[Script](Script(text="", bytes=0, abridged=False))
    _steps = State[list[StepName]]([])
    _kernel = State[Kernel | None](None)

    def __init__(
        self,
        graph: Graph | None = None,
        plan: Plan | None = None,
        selection: Selection | None = None,
    ) -> None:
        if not isinstance(plan, Plan | None):
            raise ArgumentTypeError(f"plan must be a Plan, not a {type(plan).__name__}")
        structure = None if graph is None else structure_of(graph)
        if graph is not None and plan is None:
            plan = compile(graph)
        self._write: Callable[[], str] = str
        self._plan: Plan | None = None
        self._step, self._listing = 0, 0
        super().__init__("code", selection)
        script = script_of_graph(structure) if structure else ""
        self._show(lambda: script, plan)

    @property
    def python(self) -> str:
        """The script, whole: the view leaves out the digits of weights that are written in it."""
        return self._write()

    def close(self) -> None:
        self._write, self._plan = str, None
        super().close()

    def _still(self) -> Still:
        return code_still(self._script_shown["text"])

    def _show(self, write: Callable[[], str], plan: Plan | None) -> None:
        """`write` gives the script. Copy calls it again, so a copy is never behind an edit."""
        text = abridged(script := write())
        with self._lock, self.hold_sync():
            self._write, self._plan = write, plan
            self._script_shown = {"text": text, "bytes": len(script), "abridged": text != script}
            self._steps = [
                {"node": step.node, "colour": tensor_colour(step.outputs[0])}
                for step in (plan.steps if plan else ())
            ]
            self._show_step(self._step_of(self._selected, self._step))

    def _step_of(self, name: str | None, otherwise: int) -> int:
        """Of a node's steps, the chosen one or else the one that does most."""
        steps = self._plan.steps if self._plan else ()
        nodes = {step.node for step in steps if name in step.values} or {name or ""}
        own = [step for step in steps if step.node in nodes]
        if not own or otherwise in (step.index for step in own):
            return otherwise
        return max(own, key=lambda step: (step.multiply_adds, step.bytes_read)).index

    def _show_step(self, index: int, listing: int = 0) -> None:
        if self._plan is None or not self._plan.steps:
            self._kernel = None
            return
        step = self._plan.steps[min(index, len(self._plan.steps) - 1)]
        listings, self._step = listings_of(self._plan, step), step.index
        self._kernel = {
            "step": step.index,
            "name": step.kernel,
            "backend": step.backend,
            "remark": step.reason if listings else _why_none(step),
            "files": [each.name for each in listings],
            "listing": listings[min(listing, len(listings) - 1)] if listings else None,
        }

    def _follow_selection(self) -> None:
        with self._lock:
            super()._follow_selection()
            self._show_step(self._step_of(self._selected, self._step))

    def _on_step(self, index: int) -> None:
        with self._lock:
            self._show_step(index)
            values = self._plan.steps[self._step].values if self._plan else ()
        if values and self._selected not in values:
            self.selection.tensor = values[0]

    def _on_listing(self, index: int) -> None:
        with self._lock:
            self._show_step(self._step, index)

    def _on_python(self) -> str:
        return self.python


def _why_none(step: Step) -> str:
    if step.kernel == "alias":
        return "No kernel runs: the result is another view of the same bytes."
    if step.kernel in ("upload", "download"):
        return f"No kernel runs: this step is the tensor's {step.kernel}."
    return f"This step runs in code that is not armlab's: {step.reason or step.backend}."
