"""Quantises the Lab's model on the user's samples, and finds what that gains and costs."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from armlab.errors import ArmlabError, CancelledError, GraphError
from armlab.evaluation.accuracy import Evaluation
from armlab.evaluation.comparison import Comparison
from armlab.evaluation.inputs import converted
from armlab.evaluation.samples import Samples
from armlab.formats import registry
from armlab.formats.pixel_range import PixelRange
from armlab.graph.graph import graph_of
from armlab.graph.structure import Structure
from armlab.lab.document import Document, SampleFolder, Settings
from armlab.lab.inputs.source import Array
from armlab.lab.preprocessing import model_alone
from armlab.lab.results.jobs import Job
from armlab.quantizer.trials import Trials
from armlab.reports.runs import describe_not_run
from armlab.reports.units import format_seconds
from armlab.runtime.compile import compile
from armlab.runtime.profiling.instructions import InstructionProfile

_TIMED_RUNS = 15


@dataclass(frozen=True)
class Subject:
    """All that decides a calibration."""

    model: Structure
    samples: SampleFolder | None
    pixels: PixelRange | None
    is_guess: bool

    @classmethod
    def of(cls, document: Document) -> "Subject":
        """The model without the nodes that the Lab put in front, or else the whole drawing."""
        computation, made = document.computation, document.preprocessing
        if computation.not_run:
            raise GraphError(f"the pipeline has {describe_not_run(computation.not_run)}")
        model, entry = computation.structure, next(iter(computation.structure.inputs), "")
        if made and made.is_unedited(document.structure):
            model, entry = model_alone(model, made.entry, made.model_input), made.entry
        applied = [each for each in document.pixel_ranges if each.entry == entry]
        pixels = applied[0].range if applied else None
        return cls(model, document.samples, pixels, bool(pixels) and computation.is_guess)


@dataclass(frozen=True, eq=False)
class Quantized:
    keep_float: frozenset[str]
    model: Structure
    evaluation: Evaluation
    comparison: Comparison


class Costs(NamedTuple):
    """Of one model on one target. What cannot be known is None."""

    file: int | None  # bytes, as a .tflite
    ram: int | None = None
    flash: int | None = None
    seconds: float | None = None  # of an estimate, the middle of its range
    time: str = ""
    problem: str = ""


@dataclass(eq=False)
class Study:
    """A subject's calibration, and the figures of its float model, which no tick changes."""

    subject: Subject
    trials: Trials
    float_evaluation: Evaluation
    example: tuple[Array, ...]
    order: dict[str, int] = field(default_factory=dict)  # of the layers, by their first ranking

    @classmethod
    def of(cls, subject: Subject) -> "Study":
        assert subject.samples is not None
        samples = Samples(
            subject.samples.path, subject.model, pixels=subject.pixels, with_labels=True
        )
        trials = Trials(subject.model, samples)
        example = next(samples.read(trials.judged)).arrays
        return cls(subject, trials, trials.evaluate(trials.calibration.model), example)

    @property
    def float_model(self) -> Structure:
        return self.trials.calibration.model

    def quantize(self, keep_float: frozenset[str]) -> Quantized:
        """A tick that was for another model's layer is passed over."""
        small = self.trials.calibration.quantize(keep_float & self.float_model.producers().keys())
        judged = self.trials.evaluate(small)
        found = Quantized(keep_float, small, judged, self.trials.compare(small, judged))
        for layer in found.comparison.ranked:
            self.order.setdefault(layer.name, len(self.order))
        return found

    def costs(self, model: Structure, settings: Settings, job: Job, is_timed: bool) -> Costs:
        """Another target's time can take a minute, since its code must be built."""
        found = Costs(None)
        with suppress(ArmlabError):
            found = Costs(len(registry.encode_graph(model, "model.tflite")))
        try:
            options = {"threads": settings.threads, "optimize": settings.optimize}
            with compile(graph_of(model), target=settings.target, **options) as plan:  # type: ignore[arg-type]
                if settings.target.is_host:
                    found = found._replace(ram=plan.working_bytes, flash=plan.image.nbytes)
                else:
                    found = found._replace(ram=plan.footprint.ram, flash=plan.footprint.flash)
                if not is_timed:
                    return found
                job.runs(plan)
                types = zip(self.example, plan.inputs.values(), strict=True)
                profile = plan.profile(*(converted(x, [t], t) for x, t in types), runs=_TIMED_RUNS)
        except CancelledError:
            raise
        except ArmlabError as error:
            return found._replace(problem=str(error))
        if isinstance(profile, InstructionProfile):
            middle = (profile.estimate.low_seconds * profile.estimate.high_seconds) ** 0.5
            return found._replace(seconds=middle, time=profile.estimate.text)
        seconds = float(sorted(profile.run_seconds)[len(profile.run_seconds) // 2])
        return found._replace(seconds=seconds, time=format_seconds(seconds))
