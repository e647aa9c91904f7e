"""The values, beside a graph's outputs, from which `armlab run` prints and draws what it found."""

from collections.abc import Mapping
from dataclasses import dataclass

from armlab.errors import ArgumentError
from armlab.graph.inference import infer
from armlab.graph.structure import Structure
from armlab.memory import TensorInfo
from armlab.reports.findings import Finder, finders
from armlab.reports.framing import coverages

DRAWING = "--draw"  # its name among the results


@dataclass(frozen=True)
class Watched:
    finders: tuple[Finder, ...] = ()
    outputs: tuple[tuple[str, str], ...] = ()  # each one's name, and its value
    photo: str | None = None  # to draw on

    @classmethod
    def of(cls, structure: Structure, inputs: Mapping[str, TensorInfo], draws: bool) -> "Watched":
        found, producers = infer(structure, inputs), structure.producers()
        infos = found.infos | found.expected  # a delegate may take what armlab lacks
        # A decoder's results are traced to the photo anyway, so what only moves them adds nothing.
        own = tuple(each for each in finders(structure, infos) if each.decoder is each.node)
        photos = [each.framing.photo for each in own if each.size != (1, 1)]
        if draws and not photos and not found.faults:  # compiling names those
            raise ArgumentError(
                "--draw needs boxes, keypoints or components in a picture, and this graph has none"
            )
        values = [value for each in own for value in each.values] + photos[:draws]
        values += [each for end in structure.outputs.values() for each in coverages(end, producers)]
        missing = [v for v in dict.fromkeys(values) if v not in structure.outputs.values()]
        names = (f"{value} (watched)" for value in missing)
        return cls(own, tuple(zip(names, missing, strict=True)), next(iter(photos[:draws]), None))

    def added_to(self, structure: Structure) -> Structure:
        watching = structure.copy()
        watching.outputs.update(self.outputs)
        return watching
