"""Writes operators.md from the registry: `make operators`."""

import inspect
from itertools import groupby
from pathlib import Path

from armlab import ops
from armlab.explain.samples import make_sample, usual_forms
from armlab.graph.operator import OPERATORS

PAGE = Path(__file__).with_name("operators.md")
OPENING = """# Operators

<!-- Written by `make operators` from the definitions in armlab/ops. Edit those, not this page. -->

Given arrays or tensors, an operator runs at once; given graph values, it adds a node. See
[Pipelines](pipelines.md) for both, and [the Explorer](explorer.md) to try one. Images are (H, W)
or (H, W, C), and sizes are (height, width). "Takes" lists the types in which an operator accepts
its example's first operand.

{index}

The examples start from this:

```python
import numpy as np
from armlab import ops


def noise(shape, dtype):
    return np.random.default_rng(0).uniform(0, 100, shape).astype(dtype)
```
"""


def literal(value):
    return repr(value).replace("'", '"')


def parameter_row(parameter, declared):
    default = "" if declared.default is declared.empty else f"`{literal(declared.default)}`"
    allowed = parameter.kind.allowed().replace("'", '"') + ", or None" * parameter.optional
    return f"| `{parameter.name}` | {default} | {allowed} |"


def example(sample):
    operator = sample.operator
    given = {name: values.array for name, values in sample.operands.items() if values}
    lines = [f'{name} = noise({array.shape}, "{array.dtype}")' for name, array in given.items()]
    arguments = [f"[{', '.join(given)}]"] if operator.variadic else list(given)
    arguments += [
        f"{p.name}={literal(sample.parameters[p.name])}"
        for p in operator.parameters
        if (p.default is None and sample.parameters[p.name] is not None)
        or (p.default is not None and sample.parameters[p.name] != p.check(p.default))
    ]
    results = operator.output_names(sample.parameters)
    names = [name if name.isidentifier() else f"part{name}" for name in results]
    lines.append(f"{', '.join(names)} = ops.{operator.name}({', '.join(arguments)})")
    for name, term in zip(names, sample.lower(), strict=True):
        lines.append(f'assert ({name}.shape, {name}.dtype) == ({term.shape}, "{term.dtype}")')
    return "```python\n" + "\n".join(lines) + "\n```"


def section(operator):
    forms, call = usual_forms(operator), getattr(ops, operator.name)
    declared = inspect.signature(call).parameters
    bare = inspect.Signature([p.replace(default=p.empty) for p in declared.values()])
    parts = [f"### {operator.name}", f"`ops.{operator.name}{bare}`", inspect.getdoc(call)]
    optional = [f"`{port}`" for port in operator.ports if port in operator.optional_ports]
    parts.append(
        f"Takes {', '.join(forms)}." + f" Optional: {', '.join(optional)}." * bool(optional)
    )
    if operator.parameters:
        rows = [parameter_row(p, declared[p.name]) for p in operator.parameters]
        parts.append("\n".join(["| Parameter | Default | Allowed |", "| --- | --- | --- |", *rows]))
    return "\n\n".join([*parts, example(make_sample(operator, next(iter(forms.values()))))])


def page():
    ordered = sorted(OPERATORS.values(), key=lambda operator: (operator.family, operator.name))
    index, parts = ["| Family | Operators |", "| --- | --- |"], []
    for family, members in groupby(ordered, lambda operator: operator.family):
        operators = list(members)
        index.append(f"| {family} | {', '.join(f'[{o.name}](#{o.name})' for o in operators)} |")
        parts += [f"## {family}", *map(section, operators)]
    return "\n".join([OPENING.format(index="\n".join(index)), "\n\n".join(parts), ""])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
