"""What a part of the benchmarks writes: one section of the page."""

import statistics
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

# A job's seconds in armlab and in the peer, for each thread count.
Times = Mapping[int, tuple[float, float]]


@dataclass
class Headline:
    peer: str
    jobs: str
    speedups: dict[int, float]  # by thread count


@dataclass
class Section:
    title: str
    blocks: list[str] = field(default_factory=list)
    headlines: list[Headline] = field(default_factory=list)
    misses: list[str] = field(default_factory=list)
    skipped: str = ""
    failure: str = ""

    def say(self, paragraph: str) -> None:
        self.blocks.append(wrap(paragraph))

    def table(
        self, columns: Sequence[str], rows: Iterable[Sequence[object]], words: int = 1
    ) -> None:
        self.blocks.append(table(columns, rows, words))

    def require(self, is_met: object, otherwise: str) -> None:
        """Holds a figure to its target."""
        if not is_met:
            self.misses.append(otherwise)

    def compare(self, peer: str, what: str, times: Mapping[str, Times]) -> dict[int, float]:
        """Adds a table of jobs beside a peer, with its losses. Returns the mean speedups."""
        counts = list(next(iter(times.values())))
        means = {
            n: statistics.geometric_mean(speedup(job[n]) for job in times.values()) for n in counts
        }
        columns, last = ["Job"], ["Geometric mean"]
        for n in counts:
            columns += [f"armlab, {threads(n)} (ms)", f"{peer} (ms)", "Times as fast"]
            last += ["", "", f"{means[n]:.2f}"]
        rows = [
            [name, *(cell for pair in job.values() for cell in _cells(pair))]
            for name, job in times.items()
        ]
        self.table(columns, [*rows, last])
        for n in counts:
            self.name_losses(peer, f"On {threads(n)}", {k: speedup(t[n]) for k, t in times.items()})
        self.headlines.append(Headline(peer, what, means))
        return means

    def name_losses(self, peer: str, setting: str, speedups: Mapping[str, float]) -> None:
        losses = sorted((ratio, name) for name, ratio in speedups.items() if round(ratio, 2) < 1)
        if losses:
            listed = "; ".join(f"{name} ({ratio:.2f})" for ratio, name in losses)
            self.say(f"{setting}, {peer} is faster in {len(losses)} of {len(speedups)}: {listed}.")

    def markdown(self) -> str:
        notes = [f"**Missed target:** {miss}." for miss in self.misses]
        notes += [f"This was not measured, because {self.skipped}."] * bool(self.skipped)
        notes += [f"**This part failed:** `{self.failure}`"] * bool(self.failure)
        return "\n\n".join([f"## {self.title}", *self.blocks, *map(wrap, notes)]) + "\n"


def speedup(pair: tuple[float, float]) -> float:
    ours, peer = pair
    return peer / ours


def _cells(pair: tuple[float, float]) -> list[str]:
    return [*(f"{seconds * 1e3:.2f}" for seconds in pair), f"{speedup(pair):.2f}"]


def threads(count: int) -> str:
    return f"{count} thread{'s' * (count > 1)}"


def wrap(paragraph: str) -> str:
    text = " ".join(paragraph.split())
    return textwrap.fill(text, 110, break_long_words=False, break_on_hyphens=False)


def table(columns: Sequence[str], rows: Iterable[Sequence[object]], words: int = 1) -> str:
    """The first `words` columns are text, and the others are numbers."""
    rule = ["---" if index < words else "---:" for index in range(len(columns))]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (columns, rule, *rows))
