"""`armlab memory`: where the bytes go, and what other planners would need."""

from dataclasses import asdict
from typing import Any

import armlab as al
from armlab.cli.budget import MemoryNeed
from armlab.cli.inputs import LoadedGraph
from armlab.cli.options import budget_option, json_option, plan_command, target_option
from armlab.cli.printing import print_line, print_table, shortened
from armlab.memory.devices import HOST
from armlab.memory.planners import PLANNERS


@plan_command
@target_option
@budget_option
@json_option
def memory(budget: int | None, as_json: bool, **parameters: Any) -> None:
    """Show GRAPH's arena, and the planners side by side.

    An input with no file keeps its saved shape. With --target, the budget is held against the
    RAM of the export.
    """
    loaded = LoadedGraph(needs_range=False, **parameters)
    prepared = loaded.prepare(loaded.paths)
    report, need = _report(prepared.plan), MemoryNeed(loaded, prepared, budget)
    if as_json:
        need.print_json(report)
    else:
        _print_report(report)
        need.print_text()
    need.enforce_budget()


def _report(plan: al.Plan) -> dict[str, Any]:
    return {
        "isa": plan.target.isa,
        "threads": plan.threads,
        **_arena(plan, HOST),
        "devices": {memory: _arena(plan, memory) for memory in plan.arenas if memory != HOST},
        "edges": [asdict(edge) for edge in plan.edges],
    }


def _arena(plan: al.Plan, memory: str) -> dict[str, Any]:
    layout = plan.arenas[memory]
    at_peak = set(layout.peak_blocks)
    occupants: dict[str, list[str]] = {block.name: [] for block in layout.blocks}
    for name, tensor in plan.tensors.items():
        if tensor.kind == "arena" and tensor.memory == memory:
            occupants[tensor.storage].append(name)
    others = [al.memory.plan(layout.blocks, planner) for planner in PLANNERS]
    return {
        "arena_bytes": layout.arena_bytes,
        "peak_live_bytes": layout.peak_live_bytes,
        "planner": layout.planner,
        "optimal": layout.optimal,
        "blocks": [
            asdict(block)
            | {"offset": offset, "at_peak": block in at_peak, "tensors": occupants[block.name]}
            for block, offset in zip(layout.blocks, layout.offsets, strict=True)
        ],
        "planners": {
            name: {"arena_bytes": other.arena_bytes, "optimal": other.optimal}
            for name, other in zip(PLANNERS, others, strict=True)
        },
    }


def _print_report(report: dict[str, Any]) -> None:
    _print_arena(report, "The host's arena" if report["devices"] else "The arena")
    for memory, arena in report["devices"].items():
        _print_arena(arena, f"The arena on {memory}")
    if report["edges"]:
        keys = ("source", "target", "strategy", "nbytes", "reason")
        rows = ([shortened(edge["tensor"]), *map(edge.get, keys)] for edge in report["edges"])
        print_table(["tensor", "from", "to", "by", "bytes", "why"], rows, {"bytes"})


def _print_arena(report: dict[str, Any], title: str) -> None:
    peak = report["peak_live_bytes"]
    if report["blocks"]:
        blocks = map(_block_row, report["blocks"])
        print_table(["tensors", "offset", "bytes", "steps", ""], blocks, {"offset", "bytes"})
        planners = [_planner_row(name, peak, **found) for name, found in report["planners"].items()]
        print_table(["planner", "arena", "over the peak", ""], planners, {"arena", "over the peak"})
        print_line(
            f"{title} is {report['arena_bytes']:,} bytes, by {report['planner']}; "
            f"{peak:,} are alive at the peak."
        )
    else:
        elsewhere = "on a device or " if report.get("devices") else ""
        print_line(
            f"{title} is empty: every tensor that armlab plans lies {elsewhere}in an input, an "
            "output or a constant."
        )


def _block_row(block: dict[str, Any]) -> list[object]:
    steps, remark = f"{block['start']}-{block['end'] - 1}", "peak" if block["at_peak"] else ""
    return [
        ", ".join(map(shortened, block["tensors"])),
        block["offset"],
        block["size"],
        steps,
        remark,
    ]


def _planner_row(name: str, peak: int, arena_bytes: int, optimal: bool) -> list[object]:
    return [name, arena_bytes, f"{arena_bytes / peak - 1:.1%}", "optimal" if optimal else ""]
