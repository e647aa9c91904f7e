"""Boxes, keypoints and components, in the pixels of the photo that they were found in."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from armlab.errors import ShapeError
from armlab.graph.postprocessing import box_corners, calibrated_scores
from armlab.graph.structure import Node, Structure
from armlab.memory import TensorInfo
from armlab.reports.answers import label_of, overlays
from armlab.reports.framing import Array, Framing, coverages, framing_of, size_of, upstream

LEAST_BOX_SCORE = 0.5  # for `detect_boxes`, to which models give a threshold of next to 0
LEAST_POINT_SCORE = 0.3
EMPTY_CROP = "nothing: the crop is empty"

_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
_FINGERS = [(0, 1, 2, 3, 4), (5, 6, 7, 8), (9, 10, 11, 12), (13, 14, 15, 16), (17, 18, 19, 20)]
# The paths through keypoints that are bones, by their count: COCO's body, and MediaPipe's hand.
_SKELETONS: dict[int, list[tuple[int, ...]]] = {
    17: [(3, 1, 0, 2, 4), (9, 7, 5, 6, 8, 10), (15, 13, 11, 12, 14, 16), (5, 11), (6, 12)],
    21: [*_FINGERS, (0, 5, 9, 13, 17, 0)],
}


@dataclass(frozen=True)
class Finding:
    """Places are (x, y) in the photo's pixels, from its outer corner."""

    label: str = ""
    number: int | None = None  # of its class or component
    score: float | None = None
    area: int | None = None
    corners: Array | None = None  # four, clockwise from its own top left
    points: Array = field(default_factory=lambda: np.zeros((0, 2)))  # NaN where unsure
    point_scores: Array | None = None

    @property
    def caption(self) -> str:
        return self.label if self.score is None else f"{self.label} {self.score:.2f}".strip()

    @property
    def sure_points(self) -> Array:
        return np.asarray(self.points[np.isfinite(self.points).all(axis=1)])

    @property
    def bones(self) -> Array:
        """(N, 4): the two ends of each."""
        paths = _SKELETONS.get(len(self.points), ())
        ends = [self.points[[*path[k : k + 2]]] for path in paths for k in range(len(path) - 1)]
        return np.reshape([each for each in ends if np.isfinite(each).all()], (-1, 4))


class Findings(NamedTuple):
    found: list[Finding]
    summary: str
    remark: str = ""  # on what is left out


@dataclass(frozen=True)
class Finder:
    """One node whose results can be put on a photo. `fields` has the values of its `Overlay`."""

    structure: Structure
    infos: Mapping[str, TensorInfo]
    node: Node
    kind: str
    fields: Mapping[str, str]
    decoder: Node  # that found them: the node itself, unless it only moves another's
    framing: Framing
    crops: list[str]

    @property
    def values(self) -> list[str]:
        """All that `read` needs."""
        parts = (value for name, value in self.fields.items() if name not in ("over", "source"))
        moves = (move for move in self.framing.moves if isinstance(move, str))
        return [*dict.fromkeys([*parts, *moves, *self.crops])]

    @cached_property
    def size(self) -> tuple[int, int]:
        """The photo's height and width. Where there is none, places are shares."""
        return size_of(self.infos[self.framing.photo]) or (1, 1)

    def read(self, real: Mapping[str, Array]) -> Findings:
        """Of a batch, it reads the first."""
        if not all(real[coverage] for coverage in self.crops):
            return Findings([], EMPTY_CROP)
        parts = {name: real[value] for name, value in self.fields.items() if value in real}
        with np.errstate(all="ignore"):
            read = {"crop": self._crop, "components": self._components, "boxes": self._boxes}
            return read.get(self.kind, self._keypoints)(parts, real)

    def _placed(self, shares: Array, real: Mapping[str, Array]) -> Array:
        return np.asarray(self.framing.onto_photo(shares, real) * self.size[::-1])

    def _outlines(self, boxes: Array, real: Mapping[str, Array]) -> Array:
        return self._placed(boxes.reshape(-1, 4)[:, [[1, 0], [3, 0], [3, 2], [1, 2]]], real)

    def _crop(self, parts: Mapping[str, Array], real: Mapping[str, Array]) -> Findings:
        matrix, coverage = parts["places"], float(parts["scores"])
        if not coverage:
            return Findings([], EMPTY_CROP)
        corners = self._placed(_SQUARE @ matrix[:, :2].T + matrix[:, 2], real)
        return Findings([Finding(corners=corners)], f"{coverage:.0%} of the box is in the picture")

    def _components(self, parts: Mapping[str, Array], real: Mapping[str, Array]) -> Findings:
        size, count = size_of(self.infos[self.fields["over"]]), int(parts["count"].ravel()[0])
        described = min(count, parts["areas"].shape[-1])
        sides = np.array(size or (1, 1))
        outlines = self._outlines(parts["places"] / np.tile(sides, 2), real)
        centres = self._placed((parts["keypoints"].reshape(-1, 1, 2) + 0.5) / sides[::-1], real)
        found = [
            Finding(str(k + 1), k, area=int(area), corners=outlines[k], points=centres[k])
            for k, area in enumerate(parts["areas"].ravel()[:described])
        ]
        remark = f"only the first {described:,} are measured; raise max_count"
        return Findings(
            found, f"{count:,} component{'s' * (count != 1)}", remark * (count > described)
        )

    def _points(
        self, places: Array, parts: Mapping[str, Array], real: Mapping[str, Array]
    ) -> list[tuple[Array, Array | None]]:
        """Each object's points, and their scores."""
        points = self._placed(places.reshape(-1, *(1, *places.shape)[-2:]), real)
        if "keypoint_scores" not in parts:
            return [(each, None) for each in points]
        scores = parts["keypoint_scores"].reshape(points.shape[:2])
        sure = np.where(scores[..., None] >= LEAST_POINT_SCORE, points, np.nan)
        return list(zip(sure, scores, strict=True))

    def _keypoints(self, parts: Mapping[str, Array], real: Mapping[str, Array]) -> Findings:
        count = int(parts["count"].ravel()[0]) if "count" in parts else 1
        groups = self._points(parts["places"], parts, real)[:count]
        found = [Finding(points=points, point_scores=scores) for points, scores in groups]
        total, sure = sum(len(f.points) for f in found), sum(len(f.sure_points) for f in found)
        remark = f"{total - sure:,} with a score under {LEAST_POINT_SCORE} left out"
        return Findings(
            found, f"{sure or 'no'} keypoint{'s' * (sure != 1)}", remark * (sure < total)
        )

    def _boxes(self, parts: Mapping[str, Array], real: Mapping[str, Array]) -> Findings:
        meanings = {name: self.structure.metadata.tensor(v) for name, v in self.fields.items()}
        size = self._input_size() if meanings["places"].box_coordinates == "pixels" else (1, 1)
        boxes = box_corners(parts["places"], meanings["places"], size).reshape(-1, 4)
        outlines, is_real = self._outlines(boxes, real), np.isfinite(boxes).all(axis=1)
        if "classes" not in parts:
            found = [Finding(corners=each) for each in outlines[is_real & boxes.any(axis=1)]]
            return Findings(found, f"{len(found):,} boxes")
        classes = parts["classes"].ravel().astype(int)
        scores = calibrated_scores(parts["scores"].ravel(), meanings["scores"], classes)
        is_real &= scores >= (meanings["scores"].score_threshold or -np.inf)
        listed = np.flatnonzero(is_real[: int(parts["count"].ravel()[0])])
        least = LEAST_BOX_SCORE if self.decoder.operator == "detect_boxes" else -np.inf
        points = self._points(parts["keypoints"], parts, real) if "keypoints" in parts else []
        found = [
            Finding(
                label_of(meanings["classes"].labels, classes[k]),
                int(classes[k]),
                float(scores[k]),
                None,
                outlines[k],
                *(points[k] if points else ()),
            )
            for k in listed[scores[listed] >= least]
        ]
        named = ", ".join(dict.fromkeys(each.label for each in found)) or "nothing"
        weak = len(listed) - len(found)
        return Findings(found, named, f"{weak:,} with a score under {least} left out" * bool(weak))

    def _input_size(self) -> tuple[int, int]:
        """The size of the model's own picture."""
        described = self.structure.metadata.tensors.items()
        images = (self.infos.get(value) for value, each in described if each.content == "image")
        if (info := next(images, None)) and (size := size_of(info)):
            return size
        raise ShapeError("the model's boxes are in pixels, but it does not say of which image")


def finders(structure: Structure, infos: Mapping[str, TensorInfo]) -> Iterator[Finder]:
    """For each node that has its types, and gives boxes, keypoints, components or a crop."""
    producers = structure.producers()
    drawn = {node.name: (overlay.kind, fields) for node, overlay, fields in overlays(structure)}

    def inherited(node: Node) -> tuple[Node, dict[str, str]]:
        """What only moves places takes their scores, classes and count from the decoder."""
        fields = drawn[node.name][1]
        giver = producers.get(fields.get("source", ""))
        if giver is None or giver.name not in drawn:
            return node, fields
        decoder, known = inherited(giver)
        if fields["source"] not in (known["places"], known.get("keypoints")):
            return node, fields
        return decoder, {name: v for name, v in known.items() if name != "keypoints"} | fields

    for name, (kind, _) in drawn.items():
        node = structure.nodes[name]
        if kind in ("points", "flow") or not infos.keys() >= {
            *upstream(node.outputs[0], producers)
        }:
            continue
        decoder, fields = inherited(node)
        kind = "keypoints" if kind == "boxes" and infos[fields["places"]].shape[-1] == 2 else kind
        framing = framing_of(fields.get("over") or node.outputs[0], producers, infos)
        crops = coverages(node.inputs[0], producers)
        yield Finder(structure, infos, node, kind, fields, decoder, framing, crops)
