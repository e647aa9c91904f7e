"""The Code view: a pipeline as Python, beside the source of the kernel of the chosen step."""

from typing import Any

import traitlets

from armlab.compiler.steps import Step
from armlab.errors import ArgumentTypeError
from armlab.graph.graph import Graph, structure_of
from armlab.runtime.compile import compile
from armlab.runtime.plan import Plan
from armlab.ui.code.kernel_sources import listings_of
from armlab.ui.code.scripting import abridged, write_script
from armlab.ui.code.still import code_still
from armlab.ui.shared.colours import tensor_colour
from armlab.ui.shared.selection import Selection
from armlab.ui.shared.view import SelectingView
from armlab.ui.still import Still


class CodeView(SelectingView):
    """Shows a graph as Python that runs, and the kernels of its plan: by default, the CPU's."""

    _script_shown = traitlets.Dict({"text": "", "bytes": 0, "abridged": False}).tag(sync=True)
    _steps = traitlets.List[dict[str, Any]]().tag(sync=True)
    _kernel = traitlets.Any(None).tag(sync=True)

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
        self._python = ""
        self._plan: Plan | None = None
        self._step, self._listing = 0, 0
        super().__init__("code", selection)
        self._show(write_script(structure) if structure else "", plan)

    @property
    def python(self) -> str:
        """The script, whole: the view leaves out the digits of weights that are written in it."""
        return self._python

    def close(self) -> None:
        self._python, self._plan = "", None
        super().close()

    def _still(self) -> Still:
        return code_still(abridged(self._python))

    def _show(self, script: str, plan: Plan | None) -> None:
        text = abridged(script)
        with self._lock, self.hold_sync():
            self._python, self._plan = script, plan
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
            "listing": listings[min(listing, len(listings) - 1)]._asdict() if listings else None,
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
