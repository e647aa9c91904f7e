"""What the command line chooses for all parts."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    models: Sequence[Path] = ()
    problems: Sequence[Path] = ()
    only: Sequence[str] = ("",)
    threads: Sequence[int] = (1, 2)
    size: Sequence[int] = (1080, 1920)
    effort: float = 1
    trial: bool = False

    def seconds(self, usual: float) -> float:
        return 0 if self.trial else usual * self.effort

    def count(self, usual: int, in_a_trial: int) -> int:
        return in_a_trial if self.trial else usual

    def includes(self, job: str) -> bool:
        return any(word in job for word in self.only)

    @property
    def image_size(self) -> tuple[int, int]:
        """Height and width."""
        return (120, 160) if self.trial else (self.size[0], self.size[1])
