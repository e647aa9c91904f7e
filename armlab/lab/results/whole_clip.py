"""Some tensors' values for every frame of the clip, from a plan of its own."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from armlab.graph.graph import graph_of
from armlab.lab.document import Computation
from armlab.lab.inputs.source import Array
from armlab.lab.results.jobs import Job
from armlab.runtime.compile import compile


def values_through_clip(
    computation: Computation, values: Sequence[str], job: Job
) -> Iterator[Mapping[str, Array]]:
    """From the first frame on, so that any state is that of playing it whole."""
    settings = computation.settings
    graph = graph_of(
        replace(computation.structure.copy(), outputs={value: value for value in values})
    )
    plan = compile(graph, backends=settings.backends, threads=settings.threads)
    job.runs(plan)
    count = next(feed.clip.count for feed in computation.feeds.values() if feed.clip)
    for frame in range(count):
        job.advance(frame / count)
        yield plan.run(*computation.inputs_at(frame).values())
