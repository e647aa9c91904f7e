"""The Explorer's operator and operands, as a plan for the microscope."""

from dataclasses import replace

from armlab.explain.samples import Sample
from armlab.graph.constants import Constant
from armlab.graph.graph import graph_of
from armlab.graph.structure import Structure
from armlab.microscope.specimen import Specimen
from armlab.runtime.compile import compile
from armlab.runtime.inputs import Input
from armlab.ui.microscope.examiner import USUAL_CORE


def specimen_of(sample: Sample) -> Specimen:
    """Weights and biases are constants, as in a model, so that a kernel packs them."""
    structure, operator = Structure(), sample.operator
    node = structure.add(operator.name, None, dict(sample.parameters))
    inputs: list[Input] = []
    for name, values in sample.operands.items():
        if values and inputs and ("weights" in name or "bias" in name):
            structure.constants[name] = Constant.of(values.array.copy(), values.quantization)
        elif values:
            structure.inputs[name] = values.info
            inputs.append(values.array)
    names = tuple(name if values else None for name, values in sample.operands.items())
    structure.nodes[node.name] = replace(node, inputs=names)
    structure.outputs.update(
        zip(operator.output_names(sample.parameters), node.outputs, strict=True)
    )
    plan = compile(graph_of(structure), target=USUAL_CORE, threads=1)
    return Specimen.of(plan, inputs)
