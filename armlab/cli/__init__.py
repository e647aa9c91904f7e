"""The `armlab` command. Each subcommand has a module."""

import difflib
import os
import re
import sys
from collections.abc import Sequence

import click

from armlab.cli.check import check
from armlab.cli.compare import compare
from armlab.cli.doctor import doctor
from armlab.cli.export import export
from armlab.cli.lab import lab
from armlab.cli.memory import memory
from armlab.cli.printing import one_line
from armlab.cli.profile import profile
from armlab.cli.quantize import evaluate, quantize
from armlab.cli.run import run
from armlab.errors import ArmlabError

__all__ = ["main"]

_FAILED, _INTERRUPTED = 1, 130
_HELP_OPTIONS = ("-h", "--help")


@click.group(
    commands=[lab, run, profile, memory, compare, quantize, evaluate, check, export, doctor],
    context_settings={"help_option_names": _HELP_OPTIONS},
    subcommand_metavar="[FILE | COMMAND ...]",
)
@click.version_option(package_name="armlab", message="armlab %(version)s")
def _armlab() -> None:
    """Build, run and measure image pipelines.

    With no command, armlab opens JupyterLab on the course, or on the Lab with FILE open.
    """


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs a command line, by default the process's own, and returns its exit status."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    if not words or words[0] not in (*_armlab.commands, *_HELP_OPTIONS, "--version"):
        words.insert(0, "lab")
        if len(words) > 1 and _is_bare_word(words[1]):
            return _fail(_no_such_command(words[1]), _FAILED)
    try:
        return _armlab.main(words, "armlab", standalone_mode=False) or 0
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "armlab"
        return _fail(f"{error.format_message()} See `{command} --help`.", error.exit_code)
    except click.Abort:
        return _fail("interrupted", _INTERRUPTED)
    except (ArmlabError, OSError) as error:
        return _fail(str(error), _FAILED)


def _is_bare_word(word: str) -> bool:
    """Whether it is neither an option nor a file, and is not written like one."""
    return re.fullmatch(r"\w[\w-]*", word) is not None and not os.path.lexists(word)


def _no_such_command(word: str) -> str:
    close = difflib.get_close_matches(word.lower(), [*_armlab.commands, "version", "help"], 1)
    meant = [each if each in _armlab.commands else f"--{each}" for each in close]
    advice = f"did you mean `armlab {meant[0]}`?" if meant else "see `armlab --help`"
    return f"there is no command or file '{word}'; {advice}"


def _fail(message: str, status: int) -> int:
    click.echo(f"armlab: {one_line(message)}", err=True)
    return status
