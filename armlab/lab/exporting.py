"""Writes the Lab's pipeline as C."""

from armlab.errors import GraphError
from armlab.lab.document import Computation
from armlab.lab.results.deployment import compile_computation
from armlab.reports.runs import describe_not_run


def export_plan(computation: Computation, folder: str, name: str) -> str:
    """Returns what to tell the user. A part of a pipeline is never exported as if it were all."""
    if computation.not_run:
        raise GraphError(
            f"the pipeline has {describe_not_run(computation.not_run)}; mend or delete those first"
        )
    if (plan := compile_computation(computation)) is None:
        raise GraphError("there is nothing to export; add an operator or open a model")
    with plan:
        path = plan.export(folder, name)
    target = "this machine" if plan.target.is_host else plan.target.name
    guess = " Its pixel range is only a guess." * computation.is_guess
    return f"Wrote '{path}', for {target}. Its README.md says how to build it.{guess}"
