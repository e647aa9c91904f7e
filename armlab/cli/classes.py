"""What a classifier's results say."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

import armlab as al

_BEST_CLASSES = 5


def classifier_labels(graph: al.Graph, plan: al.Plan) -> dict[str, tuple[str, ...]]:
    """For each output that is one score for each label."""
    return {
        name: labels
        for name, labels in graph.labels.items()
        if plan.outputs[name].shape in ((len(labels),), (1, len(labels)))
    }


def best_classes(
    graph: al.Graph, plan: al.Plan, results: Mapping[str, NDArray[Any]]
) -> dict[str, list[tuple[str, float]]]:
    """The best labels of each such output, with their real scores."""
    best = {}
    for name, labels in classifier_labels(graph, plan).items():
        quantization = plan.outputs[name].quantization
        scores = results[name] if quantization is None else quantization.dequantize(results[name])
        pairs = zip(labels, np.ravel(scores).tolist(), strict=True)
        best[name] = sorted(pairs, key=lambda pair: -pair[1])[:_BEST_CLASSES]
    return best
