"""What is modelled, and the file that keeps the last results."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

FILE = Path(__file__).with_name("results.json")

INT8, UINT8, FLOAT = "int8 models", "uint8 models", "Float models"
OPERATORS, PIPELINES = "Image operators", "Image pipelines"
FLOAT16 = "Float models in float16"
PEERS = {
    **dict.fromkeys((INT8, UINT8, FLOAT), "XNNPACK"),
    **dict.fromkeys((OPERATORS, PIPELINES), "OpenCV"),
    FLOAT16: "armlab in float32",
}
IMAGE_SIZE = 480, 640


class Cost(NamedTuple):
    instructions: int
    cycles: int


class Result(NamedTuple):
    core: str
    group: str
    job: str
    ours: Cost
    peer: Cost

    @property
    def speedup(self) -> float:
        return self.peer.cycles / self.ours.cycles


def write(origin: str, results: Sequence[Result]) -> None:
    """`origin` says when they were modelled, and with what."""
    lines = ",\n".join(f"  {json.dumps(result)}" for result in results)
    FILE.write_text(f'{{"origin": {json.dumps(origin)}, "results": [\n{lines}\n]}}\n', "utf-8")


def read() -> tuple[str, list[Result]]:
    kept = json.loads(FILE.read_text("utf-8"))
    return kept["origin"], [
        Result(core, group, job, Cost(*ours), Cost(*peer))
        for core, group, job, ours, peer in kept["results"]
    ]
