"""`armlab.quantize`."""

import math
from collections.abc import Iterable, Sequence
from numbers import Real

from armlab.errors import ArgumentError
from armlab.evaluation.progress_bar import showing_progress
from armlab.evaluation.samples import Given, Samples
from armlab.formats.pixel_range import given_range
from armlab.graph.graph import Graph, graph_of, structure_of
from armlab.quantizer.calibration import Calibration
from armlab.quantizer.precisions import check_names
from armlab.quantizer.trials import Trials


def quantize(
    model: Graph,
    samples: Given,
    *,
    keep_float: Iterable[str] = (),
    accuracy: float | None = None,
    snr: float | None = None,
    float_io: bool = False,
    pixels: tuple[float, float] | None = None,
    mean: float | Sequence[float] | None = None,
    std: float | Sequence[float] | None = None,
    progress: bool = True,
) -> Graph:
    """An int8 model with a scale for each channel of its weights, fitted to examples of its inputs.

    samples: a folder of pictures or .npy files, or any iterable with an array for each sample, or
        a tuple of them if the model has several inputs. A few dozen are enough.
    keep_float: layers to leave in float, each a name, a pattern like "head/*", or a part of names.
    accuracy: a top-1 accuracy to reach, from 0 to 1, by leaving more layers in float. Without
        labels it is the agreement with the float model. Half of the samples then judge the result.
    snr: likewise, for the outputs' ratio of signal to noise in dB.
    float_io: keeps the inputs and the outputs in float. By default they are int8 too.
    pixels, mean, std: as for `preprocess`. The result records them.
    progress: shows a bar, in a terminal or a notebook.
    """
    original = structure_of(model).copy()
    kept = check_names(original, keep_float)
    check_targets(accuracy, snr)
    has_target = accuracy is not None or snr is not None
    read = Samples(
        samples, original, pixels=given_range(pixels, mean, std), with_labels=accuracy is not None
    )
    with showing_progress(progress):
        if has_target:
            small = (trials := Trials(original, read)).reach(accuracy, snr, kept, float_io)
            calibration = trials.calibration
        else:
            calibration = Calibration(original, read, iter(read), read.count)
            small = calibration.quantize(kept, float_io)
    read.warn_of_skipped()
    result = graph_of(small)
    result._float_model = calibration.model
    return result


def check_targets(accuracy: object, snr: object) -> None:
    if accuracy is not None and not (isinstance(accuracy, Real) and 0 < float(accuracy) <= 1):
        raise ArgumentError(f"accuracy is a share from 0 to 1, such as 0.95, not {accuracy!r}")
    if snr is not None and not (isinstance(snr, Real) and math.isfinite(snr)):
        raise ArgumentError(f"snr is a number of decibels, such as 30, not {snr!r}")
