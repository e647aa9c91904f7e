"""Samples as users give them, read one at a time as a model's inputs."""

import functools
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import NDArray

from armlab import ops
from armlab.errors import (
    ArgumentError,
    ArgumentTypeError,
    ArmlabError,
    DTypeError,
    PixelRangeError,
    ShapeError,
)
from armlab.evaluation.folders import Entry, list_samples
from armlab.formats import registry
from armlab.formats.clips.sound import Sound
from armlab.formats.files import FilePath, as_path, read_bytes
from armlab.formats.pixel_range import PixelRange, pixel_range
from armlab.formats.preprocessing import image_input, preprocess
from armlab.graph.aliases import resolve_aliases
from armlab.graph.graph import graph_of
from armlab.graph.structure import Structure
from armlab.memory import Tensor, TensorInfo
from armlab.runtime.compile import compile
from armlab.runtime.plan import Plan

Array = NDArray[Any]
Given: TypeAlias = FilePath | Array | Tensor | Iterable[Any]

_KEPT_PLANS = 4  # a folder often has a few sizes, such as upright and lying
_PIXELS = {(): "gray", (1,): "gray", (3,): "rgb", (4,): "rgba"}  # by the shape after H and W


class Sample(NamedTuple):
    name: str
    arrays: tuple[Array, ...]  # one for each input: of its type, or real numbers in float32
    path: Path | None = None
    label: str | None = None


class Samples:
    """Reads `given` anew each time that it is gone through, so it keeps none of the samples.

    `models` share their inputs, but for the types, and pictures are prepared for the first.
    A file that cannot be used is passed over, with a sentence in `skipped`.
    """

    def __init__(
        self,
        given: Given,
        *models: Structure,
        pixels: PixelRange | None = None,
        with_labels: bool = False,
    ) -> None:
        self._model, self._twins = models[0], models
        self.pixels = pixels or pixel_range(*map(graph_of, models[:2]))
        self.skipped: dict[str, str] = {}  # by name
        self._shapes: dict[str, tuple[int, ...]] = {}  # the first sample decides any free axes
        self._front: Callable[..., Plan] = functools.lru_cache(_KEPT_PLANS)(self._compile_front)
        self.items = self._listed(given, with_labels)

    @property
    def count(self) -> int | None:
        return len(self.items) if isinstance(self.items, Sized) else None

    def set_labels(self, labels: Iterable[object]) -> None:
        self.items, labels = list(self.items), list(labels)
        if len(labels) != len(self.items):
            raise ArgumentError(f"there are {len(self.items):,} samples and {len(labels):,} labels")
        pairs = zip(self.items, map(str, labels), strict=True)
        self.items = [item._replace(label=label) for item, label in pairs]

    def __iter__(self) -> Iterator[Sample]:
        return self.read(self.items)

    def read(self, items: Iterable[Sample | Entry]) -> Iterator[Sample]:
        """Takes some of `self.items`."""
        count = 0
        for item in items:
            try:
                sample = self._loaded(item)
            except PixelRangeError:
                raise  # every other file would fail in the same way
            except ArmlabError as error:
                if isinstance(item, Sample):
                    raise type(error)(f"{item.name}: {error}") from None
                is_named = f"'{item.path}'" in str(error)
                self.skipped[item.name] = str(error) if is_named else f"'{item.path}': {error}"
            else:
                count += 1
                yield sample
        if not count:
            why = "".join(f": none can be used. {each}" for each in list(self.skipped.values())[:1])
            raise ArgumentError(f"there are no samples{why}")

    def described(self, model: Structure) -> Structure:
        """The model, with the pixel range that its pictures get if its metadata lack that."""
        if not (self.pixels and image_input(model)) or self.pixels == pixel_range(graph_of(model)):
            return model
        (name,) = model.inputs
        meaning = replace(model.metadata.tensor(name), mean=self.pixels.mean, std=self.pixels.std)
        tensors = {**model.metadata.tensors, name: replace(meaning, content="image")}
        return replace(model, metadata=replace(model.metadata, tensors=tensors))

    def warn_of_skipped(self) -> None:
        for sentence in self.skipped.values():
            warnings.warn(f"skipped a sample: {sentence}", stacklevel=3)

    def _listed(self, given: Given, with_labels: bool) -> Iterable[Sample | Entry]:
        if isinstance(given, str | os.PathLike):
            path = as_path(given)
            if path.is_dir() or registry.kind_of(path.name) != "array":
                return list_samples(path, with_labels)
            given = registry.read_data(read_bytes(path), str(path)).array  # of many samples
        inputs = self._model.inputs
        if isinstance(given, np.ndarray | Tensor) and len(inputs) == 1:
            given = self._unstacked(next(iter(inputs)), np.asarray(given))
        elif _are_arrays(given) and len(inputs) == len(given) > 1:
            stacks = list(map(self._unstacked, inputs, map(np.asarray, given)))
            if len(counts := {len(stack) for stack in stacks}) > 1:
                raise ShapeError(f"the inputs have different numbers of samples: {sorted(counts)}")
            given = list(zip(*stacks, strict=True))
        elif isinstance(given, Mapping) or not isinstance(given, Iterable):
            raise ArgumentTypeError(
                "samples are a folder, or a list with an array or a tuple of arrays for each "
                f"sample, not a {type(given).__name__}"
            )
        items = (self._item(number, each) for number, each in enumerate(given))
        return list(items) if isinstance(given, list | tuple) else items

    def _unstacked(self, name: str, array: Array) -> list[Array]:
        """One sample, or several along a first axis. The views copy nothing."""
        is_one = self._fitted(name, array.shape) is not None or not array.ndim
        is_stack = array.ndim and self._fitted(name, array.shape[1:]) is not None
        is_photo = array.dtype == np.uint8 and array.ndim < 4 and array.shape[2:] in _PIXELS
        return list(array) if is_stack or not (is_one or is_photo) else [array]

    def _item(self, number: int, given: Any) -> Sample | Entry:
        if isinstance(given, str | os.PathLike):
            return Entry(str(given), as_path(given))
        inputs = self._model.inputs
        if isinstance(given, Mapping):
            named = resolve_aliases(given, self._model.input_aliases())
            if named.keys() != inputs.keys():
                raise ArgumentError(f"sample {number} has {list(given)}, not {list(inputs)}")
            given = tuple(named[name] for name in inputs)
        parts = given if _are_arrays(given) or isinstance(given, tuple) else (given,)
        try:
            return Sample(f"sample {number}", tuple(map(np.asarray, parts)))
        except ValueError:
            raise ArgumentTypeError(f"sample {number} is no array") from None

    def _loaded(self, item: Sample | Entry) -> Sample:
        inputs = self._model.inputs
        if isinstance(item, Sample):
            if len(item.arrays) != len(inputs):
                raise ShapeError(f"it has {len(item.arrays)} arrays, for the inputs {list(inputs)}")
            return item._replace(arrays=tuple(map(self._array, inputs, item.arrays)))
        if len(inputs) != 1:
            raise ShapeError(f"a file is one input, and the model has {list(inputs)}")
        data = registry.read_data(read_bytes(item.path), str(item.path))
        (name,), array = inputs, data.array
        if isinstance(data.clip, Sound):
            array = self._sound(name, data.clip)
        elif data.kind != "array":
            array = self._picture(name, array, data.pixel_format)
        return Sample(item.name, (self._array(name, array),), item.path, item.label)

    def _fitted(self, name: str, shape: tuple[int, ...]) -> tuple[int, ...] | None:
        """The input's shape for an array, which may lack axes of length 1, if it fits."""
        wanted = self._shapes.get(name, self._model.inputs[name].shape)
        free = () if name in self._shapes else self._model.metadata.tensor(name).free_axes
        for given in (shape, (1, *shape), (1, *shape, 1)):
            if len(given) == len(wanted) and all(
                axis in free or given[axis] == length for axis, length in enumerate(wanted)
            ):
                return given
        return wanted if [n for n in shape if n != 1] == [n for n in wanted if n != 1] else None

    def _array(self, name: str, array: Array) -> Array:
        wanted = self._model.inputs[name]
        types = [info.dtype for twin in self._twins for info in twin.inputs.values()]
        fits = self._fitted(name, array.shape) is not None
        photo = array[0] if array.ndim == 4 and len(array) == 1 else array
        is_photo = array.dtype == np.uint8 and photo.ndim > 1 and photo.shape[2:] in _PIXELS
        if is_photo and self._takes_pictures(wanted) and not (fits and array.dtype in types):
            array = self._picture(name, photo, None)
        if (shape := self._fitted(name, array.shape)) is None:
            expected = self._shapes.get(name, wanted.shape)
            raise ShapeError(f"its shape is {array.shape}, but the input {name!r} takes {expected}")
        if array.dtype.kind not in "biuf":
            raise DTypeError(f"it holds {array.dtype}, not numbers")
        if wanted.dtype.kind == "f" or wanted.quantization:
            is_raw = array.dtype in types and array.dtype.kind != "f"
            with np.errstate(over="ignore"):
                array = array if is_raw else array.astype(np.float32, copy=False)
            if not np.isfinite(array).all():
                what = "NaN" if np.isnan(array).any() else "an infinite number"
                raise ArgumentError(f"it holds {what}, for the input {name!r}")
        elif not np.array_equal(array, whole := _cast(array, wanted.dtype)):
            raise DTypeError(f"its {array.dtype} does not fit the {wanted.dtype} of {name!r}")
        else:
            array = whole
        self._shapes[name] = shape
        return np.asarray(array, order="C").reshape(shape)

    def _takes_pictures(self, wanted: TensorInfo) -> bool:
        is_frame = len(wanted.shape) > 1 and wanted.shape[2:] in _PIXELS and wanted.dtype == "uint8"
        return is_frame or image_input(self._model) is not None

    def _picture(self, name: str, photo: Array, pixel_format: str | None) -> Array:
        """A model gets it as `preprocess` makes it, and a drawn pipeline at its input's size."""
        wanted = self._model.inputs[name]
        if (photo.shape, photo.dtype) == (wanted.shape, wanted.dtype):
            return photo
        if image_input(self._model) is not None:
            front = self._front(
                name, photo.shape, photo.dtype, pixel_format, self._shapes.get(name)
            )
            return front.run(photo)[name]
        if len(wanted.shape) < 2 or wanted.shape[2:] not in _PIXELS or wanted.dtype != "uint8":
            raise ShapeError(f"it is a picture, but {name!r} takes {wanted.dtype} {wanted.shape}")
        if pixel_format not in (None, *_PIXELS.values()):
            photo = ops.convert_color(photo, pixel_format, "rgb").numpy()
        how = "area" if photo.shape[0] >= 2 * wanted.shape[0] else "bilinear"
        pixels = ops.convert_pixels(photo, _PIXELS[wanted.shape[2:]])
        return np.reshape(ops.scale(pixels, wanted.shape[:2], how).numpy(), wanted.shape)

    def _compile_front(
        self,
        name: str,
        shape: tuple[int, ...],
        dtype: np.dtype[Any],
        pixel_format: str | None,
        size: tuple[int, ...] | None,
    ) -> Plan:
        info, meaning = self._model.inputs[name], self._model.metadata.tensor(name)
        if size:
            info = TensorInfo(size, info.dtype, quantization=info.quantization)
            meaning = replace(meaning, free_axes=(), fixed_shape=())
        metadata = replace(self._model.metadata, tensors={name: meaning})
        entry = graph_of(Structure({name: info}, outputs={name: name}, metadata=metadata))
        told: dict[str, Any] = {}
        if self.pixels and self.pixels != pixel_range(entry):
            told = {"mean": self.pixels.mean, "std": self.pixels.std}
        photo = np.broadcast_to(np.zeros((), dtype), shape)
        return compile(preprocess(entry, photo, pixel_format=pixel_format, **told), threads=1)

    def _sound(self, name: str, clip: Sound) -> Array:
        """Its start, or all of it and then silence."""
        if not (rate := self._model.metadata.tensor(name).sample_rate):
            raise ShapeError(f"it is a sound, but the model does not say that {name!r} takes one")
        if self._fitted(name, (sound := clip.at_rate(rate)).shape):
            return sound
        count = self._shapes.get(name, self._model.inputs[name].shape)[-1]
        return np.pad(sound[:count], (0, max(0, count - len(sound))))


def _are_arrays(given: object) -> TypeGuard[Sequence[Array | Tensor]]:
    if not isinstance(given, tuple | list) or not given:
        return False
    return all(isinstance(each, np.ndarray | Tensor) for each in given)


def _cast(array: Array, dtype: np.dtype[Any]) -> Array:
    with np.errstate(invalid="ignore"):
        return array.astype(dtype)


def shapes_for(model: Structure, arrays: Sequence[Array]) -> dict[str, TensorInfo]:
    """The types of a model's inputs at the size of a sample."""
    return {
        name: info
        if info.shape == array.shape
        else TensorInfo(array.shape, info.dtype, layout=info.layout, quantization=info.quantization)
        for (name, info), array in zip(model.inputs.items(), arrays, strict=True)
    }
