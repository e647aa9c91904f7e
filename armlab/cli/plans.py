"""From a command's arguments to a plan: what `run`, `profile` and `memory` share."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import click
from numpy.typing import NDArray

import armlab as al
from armlab.errors import ArgumentError, ArmlabError, DTypeError
from armlab.formats.files import read_bytes
from armlab.formats.preprocessing import is_image_model
from armlab.formats.raw import TYPED_FIELDS, RawLayout
from armlab.formats.registry import read_data
from armlab.graph.operator import blame
from armlab.memory.planners import PLANNERS
from armlab.runtime.backends import BACKENDS

Arrays = dict[str, NDArray[Any]]
_KEPT_PLANS = 4  # a folder often has a few sizes, such as upright and lying
_IMAGE_LAYOUTS = {2: "HW", 3: "HWC"}

_PLAN_PARAMETERS = (
    click.argument("graph"),
    click.argument("inputs", nargs=-1, metavar="[[NAME=]INPUT]..."),
    click.option(
        "--backend",
        "backends",
        multiple=True,
        default=["cpu"],
        metavar="NAME",
        help=f"One of {', '.join(BACKENDS)}; repeat it for an order of preference.",
    ),
    click.option("--threads", type=int, help="By default, the cores that armlab may use."),
    click.option("--optimize", type=click.Choice(["speed", "memory"]), default="speed"),
    click.option("--planner", type=click.Choice(PLANNERS), help="By default, a brief search."),
    click.option(
        "--width", metavar="PIXELS", help="Of raw frames, unless named like a_640x480.nv12."
    ),
    click.option("--height", metavar="PIXELS", help="Of raw frames."),
    click.option("--format", metavar="NAME", help="Of raw frames: nv12, i420, yuyv and so on."),
    click.option("--pitch", metavar="BYTES", help="From row to row of a raw frame."),
    click.option("--frame", metavar="NUMBER", help="Which of a raw file's frames, from 0."),
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")


def plan_parameters(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the keyword arguments that `Job` takes."""
    for parameter in reversed(_PLAN_PARAMETERS):
        command = parameter(command)
    return command


class Job:
    """A graph, the files of its inputs by name, and the options of `compile`."""

    def __init__(self, graph: str, inputs: Sequence[str], **options: Any) -> None:
        self._file, self.graph = graph, al.load(graph)
        self.paths = assign_files(inputs, self.graph.inputs, "input")
        self.layout = RawLayout.typed({field: options.pop(field) for field in TYPED_FIELDS})
        self._options = options
        self._plans: dict[object, tuple[al.Graph, al.Plan]] = {}

    def prepare(self, paths: Mapping[str, str]) -> tuple[al.Graph, al.Plan, Arrays]:
        """The graph that takes these files, its plan for their sizes, and their arrays by name."""
        files = {name: read_data(read_bytes(p), p, self.layout) for name, p in paths.items()}
        arrays = {name: file.array for name, file in files.items()}
        is_photo = is_image_model(self.graph) and any(f.kind == "picture" for f in files.values())
        if is_photo:
            (name,) = paths
            paths, arrays = {"photo": paths[name]}, {"photo": arrays[name]}
        key = is_photo, *((name, array.shape, array.dtype) for name, array in arrays.items())
        if key not in self._plans:
            graph = al.preprocess(self.graph, arrays["photo"]) if is_photo else self.graph
            self._plans[key] = graph, self._compile(graph, paths, arrays)
            if len(self._plans) > _KEPT_PLANS:
                del self._plans[next(iter(self._plans))]
        return *self._plans[key], arrays

    def _compile(self, graph: al.Graph, paths: Mapping[str, str], arrays: Arrays) -> al.Plan:
        declared = {name: value.info for name, value in graph.inputs.items()}
        shapes = {name: _resized(declared[name], name, arrays[name], paths[name]) for name in paths}
        try:
            return al.compile(graph, shapes=shapes, **self._options)
        except ArmlabError as error:
            resized = [
                f" for '{paths[name]}' {info.shape}"
                for name, info in shapes.items()
                if info.shape != declared[name].shape
            ]
            raise blame(f"cannot compile '{self._file}'{' and'.join(resized)}", error) from None


def prepare(**parameters: Any) -> tuple[al.Graph, al.Plan, Arrays]:
    """`Job.prepare`, for the files that the command names."""
    job = Job(**parameters)
    return job.prepare(job.paths)


def assign_files(arguments: Sequence[str], names: Collection[str], role: str) -> dict[str, str]:
    """The file for each name. `NAME=FILE` picks one; other files take the rest, in order."""
    paths, unnamed = {}, []
    for argument in arguments:
        name = max((n for n in names if argument.startswith(f"{n}=")), key=len, default=None)
        if name is None:
            unnamed.append(argument)
        elif name in paths:
            raise ArgumentError(f"{role} {name!r} is given twice")
        else:
            paths[name] = argument.removeprefix(f"{name}=")
    left = [name for name in names if name not in paths]
    if len(unnamed) > len(left):
        raise ArgumentError(
            f"no {role} is left for '{unnamed[len(left)]}'; the graph's {role}s are {list(names)}"
        )
    return paths | dict(zip(left, unnamed, strict=False))


def _resized(declared: al.TensorInfo, name: str, array: NDArray[Any], path: str) -> al.TensorInfo:
    if array.dtype != declared.dtype:
        raise DTypeError(
            f"'{path}' holds {array.dtype}, but input {name!r} takes {declared.dtype}; "
            "convert the file, or change the input's type in the graph"
        )
    layout = declared.layout
    if layout in _IMAGE_LAYOUTS.values():
        layout = _IMAGE_LAYOUTS.get(array.ndim, layout)
    try:
        return al.TensorInfo(
            array.shape, array.dtype, layout=layout, quantization=declared.quantization
        )
    except ArmlabError as error:
        raise blame(f"'{path}' does not fit input {name!r}", error) from None
