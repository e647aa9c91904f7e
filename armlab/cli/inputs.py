"""From the files that a command names to a plan and the arrays that it runs on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import armlab as al
from armlab.cli.options import assign_files
from armlab.cli.watching import Watched
from armlab.errors import ArgumentError, ArmlabError, DTypeError, PixelRangeError
from armlab.formats import registry
from armlab.formats.clips.sound import Pieces, Sound
from armlab.formats.clips.video import Video
from armlab.formats.decoders import add_decoder, suggest_decoder
from armlab.formats.files import read_bytes, read_start
from armlab.formats.pixel_range import given_range, pixel_range
from armlab.formats.preprocessing import is_image_model, is_network
from armlab.formats.raw import NO_LAYOUT, TYPED_FIELDS, RawLayout
from armlab.graph.graph import graph_of, structure_of
from armlab.graph.inference import infer
from armlab.graph.operator import blame
from armlab.graph.structure import Structure
from armlab.lab.inputs.feed import encoding_of
from armlab.ops.image.yuv import YUV_FORMATS
from armlab.reports.answers import with_labels

_KEPT_PLANS = 4  # a folder often has a few sizes, such as upright and lying
_IMAGE_LAYOUTS = {2: "HW", 3: "HWC"}


class Prepared(NamedTuple):
    """`structure` has any nodes that were put in front, and `arrays` go by its inputs' names."""

    structure: Structure
    plan: al.Plan
    arrays: dict[str, NDArray[Any]]
    picture_size: tuple[int, int] | None  # of the photo, if the model sees all of it
    watched: Watched

    def arrays_or_noise(self) -> list[NDArray[Any]]:
        """In the plan's order. An input with no file gets seeded noise."""
        inputs = self.plan.inputs.items()
        return [self.arrays[name] if name in self.arrays else _noise(info) for name, info in inputs]

    def profile(self, runs: int) -> al.Profile:
        inputs = self.arrays_or_noise()
        if not self.plan.target.is_estimated:
            self.plan.run(*inputs)  # starts the threads and touches the arena's pages
        return self.plan.profile(*inputs, runs=runs)


class LoadedGraph:
    """A graph, the files of its inputs by name, and the options for both.

    With `needs_range` false, a model that does not say its pixel range gets any: the time and the
    memory do not depend on it. If it `answers`, a model gets the decoder that its outputs suggest,
    and plans also give what is to be printed or, if it `draws`, drawn on.
    """

    def __init__(
        self,
        graph: str,
        inputs: Sequence[str],
        signature: str | None,
        labels: str | None = None,
        needs_range: bool = True,
        answers: bool = False,
        draws: bool = False,
        **options: Any,
    ) -> None:
        self.file, self.structure = graph, structure_of(al.load(graph, signature=signature))
        self.decoder = (
            suggest_decoder(self.structure, infer(self.structure).infos) if answers else None
        )
        if self.decoder:
            add_decoder(self.structure, self.decoder)
        self._answers, self._draws = answers, draws
        if labels is not None:
            names = registry.read_labels(read_bytes(labels), labels)
            self.structure.metadata, _ = with_labels(self.structure, names, labels)
        aliases = self.structure.input_aliases()
        self.paths = assign_files(inputs, self.structure.inputs, aliases, "input")
        self.files_read = [graph, *self.paths.values(), *filter(None, [labels])]
        self.layout = RawLayout.typed({field: options.pop(field) for field in TYPED_FIELDS})
        self._range = given_range(*(options.pop(name) for name in ("pixels", "mean", "std")))
        self._needs_range, self._options = needs_range, options
        self._plans: dict[object, tuple[Structure, al.Plan, Watched]] = {}

    def prepare(self, paths: Mapping[str, str], in_folder: bool = False) -> Prepared:
        """Reads these files, and compiles for their sizes unless it has lately."""
        return self._prepare(
            paths, {n: self._read(n, path, in_folder) for n, path in paths.items()}
        )

    def open_clips(self) -> dict[str, Video | Pieces]:
        """Of the inputs that were given a video or a sound."""
        clips: dict[str, Video | Pieces] = {}
        for name, path in self.paths.items():
            kind = registry.kind_of(path, read_start(path), self.layout)
            if kind == "video":
                clips[name] = al.read_video(path)  # which need not fit in memory
            elif kind == "sound":
                clips[name] = self._as_taken(name, registry.read_data(read_bytes(path), path))
        return clips

    def prepare_each(self, name: str, clip: Video | Pieces) -> Iterator[Prepared]:
        """For each frame of the clip, in order, with one plan. The other inputs stay the same."""
        others = {n: self._read(n, path, False) for n, path in self.paths.items() if n != name}
        for frame in self._frames(name, clip):
            yield self._prepare(self.paths, {n: others.get(n, frame) for n in self.paths})

    def _prepare(self, paths: Mapping[str, str], files: Mapping[str, registry.Data]) -> Prepared:
        pictures = [file for file in files.values() if file.kind != "array"]
        is_photo = bool(pictures) and is_image_model(graph_of(self.structure))
        if self._range and files and not is_photo:
            raise ArgumentError(
                "--pixels, --mean and --std are for an image that goes to a model of one picture, "
                f"but '{next(iter(paths.values()))}' goes into '{self.file}' as it is"
            )
        if is_photo:
            paths, files = {"photo": next(iter(paths.values()))}, {"photo": pictures[0]}
        key = tuple((n, f.array.shape, f.array.dtype, f.pixel_format) for n, f in files.items())
        if key not in self._plans:
            fitted = (
                self._preprocessed(pictures[0]) if is_photo else _for_frames(self.structure, files)
            )
            self._plans[key] = fitted, *self._compile(fitted, paths, files)
            if len(self._plans) > _KEPT_PLANS:
                del self._plans[next(iter(self._plans))]
        arrays = {name: file.array for name, file in files.items()}
        size = (pictures[0].layout.size or pictures[0].array.shape[:2]) if is_photo else None
        structure, plan, watched = self._plans[key]
        return Prepared(structure, plan, arrays, size, watched)

    def free_inputs(self) -> list[str]:
        """The inputs that have no size of their own. A free batch is a batch of one."""
        described = self.structure.metadata.tensor
        return [name for name in self.structure.inputs if any(described(name).free_axes)]

    def require_sizes(self, purpose: str) -> None:
        """Without a file, an input that takes any size has only a placeholder's."""
        for name in self.free_inputs():
            if name not in self.paths:
                raise ArgumentError(f"input {name!r} takes any size, so {purpose} needs its file")

    def _read(self, name: str, path: str, in_folder: bool) -> registry.Data:
        """In a folder, the options are for the frames whose names do not say.

        A clip gives its first frame.
        """
        layout, defaults = (NO_LAYOUT, self.layout) if in_folder else (self.layout, NO_LAYOUT)
        file = registry.read_data(read_bytes(path), path, layout, defaults)
        return next(self._frames(name, self._as_taken(name, file))) if file.clip else file

    def _as_taken(self, name: str, file: registry.Data) -> Video | Pieces:
        if isinstance(file.clip, Sound):
            return Pieces(file.clip, self.structure, name, is_fixed=is_network(self.structure))
        assert file.clip is not None
        return file.clip

    def _frames(self, name: str, clip: Video | Pieces) -> Iterator[registry.Data]:
        """A video's are YUV for a pipeline that takes that, and otherwise RGB."""
        if isinstance(clip, Pieces):
            return (registry.Data("array", clip.piece(index)) for index in range(clip.count))
        encoding = encoding_of(self.structure, name)
        if encoding and encoding.pixel_format in YUV_FORMATS:
            height, width = (side // 2 * 2 for side in clip.size)
            layout = RawLayout((height, width), encoding.pixel_format)
            return (registry.Data("raw frame", f.yuv(*encoding), layout) for f in clip.frames())
        return (registry.Data("picture", frame.rgb()) for frame in clip.frames())

    def _preprocessed(self, photo: registry.Data) -> Structure:
        model, options = graph_of(self.structure), dict[str, Any](pixel_format=photo.pixel_format)
        if self._range:
            options |= {"mean": self._range.mean, "std": self._range.std}
        elif pixel_range(model) is None:
            if self._needs_range:
                raise PixelRangeError(
                    f"'{self.file}' does not say what values it expects for black and white; give "
                    "them, as in --pixels 0 1, --pixels -1 1 or --pixels 0 255, or give --mean "
                    "and --std"
                )
            options["pixels"] = (0, 1)
        return structure_of(al.preprocess(model, photo.array, **options))

    def _compile(
        self, structure: Structure, paths: Mapping[str, str], files: Mapping[str, registry.Data]
    ) -> tuple[al.Plan, Watched]:
        shapes = {name: _input_info(structure, name, files[name], paths[name]) for name in paths}
        watched = Watched.of(structure, shapes, self._draws) if self._answers else Watched()
        try:
            graph = graph_of(watched.added_to(structure))
            return al.compile(graph, shapes=shapes, **self._options), watched
        except ArmlabError as error:
            resized = [
                f" for '{paths[name]}' {info.shape}"
                for name, info in shapes.items()
                if info.shape != structure.inputs[name].shape
            ]
            raise blame(f"cannot compile '{self.file}'{' and'.join(resized)}", error) from None


def _noise(info: al.TensorInfo) -> NDArray[Any]:
    random = np.random.default_rng(0)
    if info.dtype.kind == "f":
        return np.asarray(random.random(info.shape, np.float32), info.dtype)
    return np.asarray(random.integers(0, 256, info.shape, np.uint8)).astype(info.dtype)


def _for_frames(structure: Structure, files: Mapping[str, registry.Data]) -> Structure:
    """A pipeline that reads YUV reads each frame's own format. One that takes RGB gets RGB."""
    structure = structure.copy()
    for name, file in files.items():
        if file.pixel_format not in YUV_FORMATS:
            continue
        readers = [node for node in structure.nodes.values() if name in node.inputs]
        converters = [node for node in readers if node.parameters.get("source") in YUV_FORMATS]
        for node in converters:
            structure.set_parameter(node.name, "source", file.pixel_format)
        channels = structure.inputs[name].shape[2:]
        if not converters and (channels in ((3,), (4,)) or _takes_any_photo(structure)):
            added = structure.add("convert_color").name
            structure.set_parameter(added, "source", file.pixel_format)
            structure.set_parameter(added, "target", "rgba" if channels == (4,) else "rgb")
            structure.connect(name, added, 0)
            for node in readers:
                inputs = tuple(added if value == name else value for value in node.inputs)
                structure.nodes[node.name] = replace(node, inputs=inputs)
    return structure


def _takes_any_photo(structure: Structure) -> bool:
    return any(node.operator == "convert_pixels" for node in structure.nodes.values())


def _input_info(structure: Structure, name: str, file: registry.Data, path: str) -> al.TensorInfo:
    declared, array = structure.inputs[name], file.array
    is_deep_photo = file.kind == "picture" and array.dtype == np.uint16
    if array.dtype != declared.dtype and not (is_deep_photo and _takes_any_photo(structure)):
        raise DTypeError(
            f"'{path}' holds {array.dtype}, but input {name!r} takes {declared.dtype}; "
            "convert the file, or change the input's type in the graph"
        )
    layout = declared.layout
    if layout in _IMAGE_LAYOUTS.values():
        layout = _IMAGE_LAYOUTS.get(array.ndim, layout)
    try:
        return al.TensorInfo(
            array.shape,
            array.dtype,
            layout=layout,
            quantization=declared.quantization,
            pixel_format=file.pixel_format,
        )
    except ArmlabError as error:
        raise blame(f"'{path}' does not fit input {name!r}", error) from None
