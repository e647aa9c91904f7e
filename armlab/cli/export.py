"""`armlab export`: a plan as a folder of C."""

from typing import Any

import click

from armlab.cli.inputs import LoadedGraph
from armlab.cli.options import feed_option, json_option, plan_command, size_option, target_option
from armlab.cli.printing import print_json, print_line
from armlab.deploy.footprint import ExportFootprint


@plan_command
@click.option("-o", "--output", required=True, metavar="FOLDER", help="Where to write it.")
@click.option("--name", default="model", show_default=True, help="What its C names start with.")
@target_option
@size_option("--ram", "Like 256kB. A microcontroller gets the fastest plan that fits.")
@feed_option
@json_option
def export(output: str, name: str, ram: int | None, as_json: bool, **parameters: Any) -> None:
    """Write GRAPH as C that allocates nothing.

    An input with no file keeps its saved shape. Given a picture, a model is exported with the
    preprocessing for pictures of that size.
    """
    loaded = LoadedGraph(**parameters)
    loaded.require_sizes("an export")
    plan = loaded.prepare(loaded.paths).plan
    folder = plan.export(output, name)
    if as_json:
        print_json({"folder": str(folder), **footprint_report(plan.footprint)})
    else:
        print_footprint(plan.footprint)
        print_line(f"Wrote '{folder}'. Its README.md says how to build it.")


def footprint_report(footprint: ExportFootprint) -> dict[str, Any]:
    return {
        "target": footprint.target,
        "threads": footprint.threads,
        "ram": footprint.ram,
        "flash": footprint.flash,
        "ram_parts": [part._asdict() for part in footprint.ram_parts],
        "flash_parts": [part._asdict() for part in footprint.flash_parts],
        "left_out": footprint.left_out,
        "peak": footprint.peak,
    }


def print_footprint(footprint: ExportFootprint) -> None:
    for line in str(footprint).splitlines():
        print_line(line)
