"""The values of a pipeline that remembers, as the frames of a clip or a stream go by.

Its state lives in one plan, which stays for as long as only the frame changes. After an edit or a
jump there is no state to go on from, so the plan starts afresh a little before the wanted frame.
"""

from collections.abc import Mapping
from dataclasses import replace

from armlab.graph.graph import graph_of
from armlab.lab.document import Computation
from armlab.lab.inputs.feed import Feed
from armlab.lab.inputs.source import Array
from armlab.lab.results.jobs import Job
from armlab.runtime.compile import compile
from armlab.runtime.plan import state_of

_LEAD_IN_SECONDS, _LEAST_LEAD_IN = 2, 8  # frames


def carries_state(computation: Computation) -> bool:
    """Whether it has state, and frames to carry that between."""
    feeds, lowered = computation.feeds.values(), computation.inference.lowered
    return any(feed.clip or feed.source.origin == "stream" for feed in feeds) and any(
        term.remembers for name in computation.nodes for term in lowered[name][1]
    )


def lead_in(feed: Feed) -> range:
    """The frames before the shown one that are run after a jump."""
    count = max(_LEAST_LEAD_IN, round(_LEAD_IN_SECONDS * feed.clip.rate)) if feed.clip else 0
    return range(max(0, feed.source.frame - count), feed.source.frame)


class Playback:
    """`runs` counts the frames that the state has seen, with the one that `arrays` belong to."""

    def __init__(self, computation: Computation) -> None:
        structure, settings = computation.structure, computation.settings
        everything = replace(structure.copy(), outputs={v: v for v in structure.producers()})
        self._plan = compile(
            graph_of(everything), backends=settings.backends, threads=settings.threads
        )
        self.computation, self.runs = computation, 0
        self.arrays: Mapping[str, Array] = {}
        self.state: Mapping[str, Array] = {}  # that they were computed from

    def go_to(self, computation: Computation, job: Job) -> None:
        """It must continue the earlier one."""
        if self.runs and computation == self.computation:
            return
        job.runs(self._plan)
        before, runs, self.runs = self.computation, self.runs, 0  # 0 stays if it is stopped
        missed = range(0)
        if (feed := computation.played_feed) and before.played_feed:
            last, wanted = before.played_feed.source.frame, feed.source.frame
            first = lead_in(feed).start
            runs *= first <= last + 1 <= wanted
            missed = range(last + 1 if runs else first, wanted)
        if not runs:
            self._plan.reset()
        for done, frame in enumerate(missed):
            job.advance(done / len(missed))
            self._plan.run(*computation.inputs_at(frame).values())
        self.state = state_of(self._plan)
        self.arrays = self._plan.run(*computation.inputs.values())
        self.computation, self.runs = computation, runs + len(missed) + 1
