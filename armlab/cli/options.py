"""The arguments and options that the commands share."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence

import click

import armlab as al
from armlab.errors import ArgumentError
from armlab.memory.planners import PLANNERS
from armlab.memory.sizes import parse_bytes
from armlab.runtime.backends import BACKENDS
from armlab.targets.target import Target

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?,?")
_LIST_OPTIONS = ("--mean", "--std")


def _numbers(text: str) -> tuple[float, ...]:
    return tuple(map(float, text.replace(",", " ").split()))


def _budget(context: click.Context, option: click.Parameter, text: str | None) -> int | None:
    return None if text is None else parse_bytes(text)


_PIXEL_OPTIONS = (
    click.option(
        "--pixels",
        nargs=2,
        type=float,
        metavar="LOW HIGH",
        help="The values that a model expects for black and white, such as 0 1 or -1 1.",
    ),
    click.option(
        "--mean",
        type=_numbers,
        metavar="NUMBER...",
        help="A model expects (pixel - mean) / std, for pixels from 0 to 255.",
    ),
    click.option("--std", type=_numbers, metavar="NUMBER...", help="One, or one for each channel."),
)
_PLAN_PARAMETERS = (
    click.argument("inputs", nargs=-1, metavar="[[NAME=]INPUT]..."),
    click.option("--signature", metavar="NAME", help="Of a model that has several."),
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
    click.option(
        "--precision",
        type=click.Choice(["float32", "float16"]),
        default="float32",
        help="Of float convolutions. float16 needs a core that has it, or --backend reference.",
    ),
    click.option("--planner", type=click.Choice(PLANNERS), help="By default, a brief search."),
    *_PIXEL_OPTIONS,
    click.option(
        "--width", metavar="PIXELS", help="Of raw frames, unless named like a_640x480.nv12."
    ),
    click.option("--height", metavar="PIXELS", help="Of raw frames."),
    click.option("--format", metavar="NAME", help="Of raw frames: nv12, i420, yuyv and so on."),
    click.option("--pitch", metavar="BYTES", help="From row to row of a raw frame."),
    click.option("--frame", metavar="NUMBER", help="Which of a raw file's frames, from 0."),
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")


def _target(context: click.Context, option: click.Parameter, name: str) -> Target:
    """Only what is plainly a host is connected to, so a mistyped core never is."""
    clock = context.meta.get("clock")
    ram, flash = (context.params.get(each) for each in ("ram", "flash"))  # which are eager
    if "@" not in name and not name.startswith("ssh://"):
        target = Target(name, ram=ram, flash=flash, clock=clock)
        if not (clock and target.is_host):
            return target
    if clock:
        raise ArgumentError(f"--clock is for an estimate, and {name} is really timed")
    return al.Board(name, ram=ram, flash=flash)


target_option = click.option(
    "--target",
    default="host",
    metavar="NAME",
    callback=_target,
    help="Such as cortex-a76 or raspberry-pi-4, or a board that ssh reaches, such as pi@garage.",
)
feed_option = click.option(
    "--feed",
    type=click.Choice(["whole", "rows"]),
    default="whole",
    help="With rows, a microcontroller asks for its frame a few rows at a time.",
)
clock_option = click.option(
    "--clock",
    metavar="HERTZ",
    is_eager=True,
    expose_value=False,
    callback=lambda context, _, clock: context.meta.update(clock=clock),
    help="Like 1.8GHz, for an estimate of time. By default, a common board's.",
)


def pixel_options(function: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_PIXEL_OPTIONS):
        function = option(function)
    return function


def size_option(name: str, text: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(name, metavar="SIZE", callback=_budget, is_eager=True, help=text)


budget_option = size_option(
    "--budget", "Of working memory, like 512kB. Fails unless the plan fits."
)


class PlanCommand(click.Command):
    """Lets --mean and --std take one number or several, which click has no option for."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        joined: list[str] = []
        for word in args:
            if len(joined) > 1 and joined[-2] in _LIST_OPTIONS and _NUMBER.fullmatch(word):
                joined[-1] += f" {word}"
            else:
                joined.append(word)
        return super().parse_args(ctx, joined)


def plan_command(
    function: Callable[..., None], graphs: Sequence[str] = ("graph",)
) -> click.Command:
    """Makes a command of a function, which also gets the arguments of `LoadedGraph`."""
    for parameter in reversed([*map(click.argument, graphs), *_PLAN_PARAMETERS]):
        function = parameter(function)
    return click.command(cls=PlanCommand)(function)


def assign_files(
    arguments: Sequence[str], names: Collection[str], aliases: Mapping[str, str], role: str
) -> dict[str, str]:
    """The file for each name. `NAME=FILE` picks one; other files take the rest, in order."""
    paths, unnamed = {}, []
    for argument in arguments:
        prefixes = (each for each in (*names, *aliases) if argument.startswith(f"{each}="))
        if (typed := max(prefixes, key=len, default=None)) is None:
            unnamed.append(argument)
        elif (name := aliases.get(typed, typed)) in paths:
            raise ArgumentError(f"{role} {typed!r} is given twice")
        else:
            paths[name] = argument.removeprefix(f"{typed}=")
    left = [name for name in names if name not in paths]
    if len(unnamed) > len(left):
        raise ArgumentError(
            f"no {role} is left for '{unnamed[len(left)]}'; "
            f"the graph's {role}s are {shown_names(names, aliases)}"
        )
    return paths | dict(zip(left, unnamed, strict=False))


def shown_names(names: Collection[str], aliases: Mapping[str, str]) -> list[str]:
    """Each name as the model's signature has it, if it does."""
    authors = {name: alias for alias, name in aliases.items()}
    return [authors.get(name, name) for name in names]
