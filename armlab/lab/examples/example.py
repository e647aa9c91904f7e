"""What an example is made of."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from armlab.formats.samples import sample_model
from armlab.graph.graph import Graph, structure_of
from armlab.lab.commands.opening import Opened, weight_file
from armlab.lab.document import Origin
from armlab.lab.inputs.source import Source


@dataclass(frozen=True)
class Example:
    title: str
    summary: str
    guide: tuple[str, ...]  # a sentence or two for each step
    build: Callable[..., Graph]  # from the sample models that `models` names
    source: Callable[[], Source] | None = None  # by default, the test scene
    models: tuple[str, ...] = ()

    def opened(self, name: str) -> Opened:
        models = {each: sample_model(each) for each in self.models}
        weights = (
            weight_file(f"al.sample_model({each!r})", structure_of(model))
            for each, model in models.items()
        )
        return Opened(
            structure_of(self.build(*models.values())),
            Origin(self.title, Path(f"{name}.json"), guide=self.guide),
            tuple(weights),
            self.source and self.source(),
        )
