"""One time step of an LSTM or a GRU. What the step before it left is taken as it was computed."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.explain.context import Rule, RuleContext, show
from armlab.explain.elementwise import apply_opcode
from armlab.explain.explanation import Element
from armlab.primitives import Gru, Lstm
from armlab.primitives.tensor.lstm import Levels

Floats = NDArray[np.float32]

_CLAMPS = {
    "relu": (0, np.inf),
    "relu6": (0, 6),
    "relu_n1_to_1": (-1, 1),
    "none": (-np.inf, np.inf),
}


class _TimeStep:
    """Works out all cells at once, and writes down the numbers of one."""

    def __init__(self, context: RuleContext, title: str, cells: int, hidden: int) -> None:
        self.context, self.cells, self.hidden = context, cells, hidden
        self.plane, _, self.time, self.channel = context.index
        context.stage.title = f"{title}, time step {self.time}"
        shares, first, weights = map(context.walk.computed, context.term.inputs)
        self.shares, self.weights = shares[self.plane, 0, self.time], weights.ravel()
        history = context.walk.computed(context.term)[self.plane, 0]
        self.before = history[self.time - 1] if self.time else first[self.plane, 0, 0]
        self.cell: int | None = None  # whose numbers are written down

    def weight(self, at: int) -> Element:
        return self.context.read((0, 0, 0, at), 2)

    def earlier(self, at: int) -> Element:
        if not self.time:
            return self.context.read((self.plane, 0, 0, at), 1)
        name, place = ("hidden", at) if at < self.hidden else ("cell", at - self.hidden)
        return Element(f"{name} before", (place,), self.before[at])

    def line(self, what: str, numbers: str, operands: list[Floats], result: Floats) -> Floats:
        if (cell := self.cell) is not None:
            self.context.line(
                what, numbers.format(*(show(x[cell]) for x in operands)), result[cell]
            )
        return result

    def function(self, what: str, name: str, x: Floats) -> Floats:
        result = np.clip(x, *_CLAMPS[name]) if name in _CLAMPS else apply_opcode(name, [x] * 3)  # type: ignore[arg-type]
        return self.line(what, name + "({})", [x], result)

    def rounded(self, levels: Levels, x: Floats) -> Floats:
        if not levels.step:
            return x
        step, low, high = np.array(levels, np.float32)
        result = np.clip(np.rint(x / step) * step, low, high)
        return self.line("round", f"{{}} to a multiple of {show(step)}", [x], result)

    def own(self, name: str, first: int, port: int) -> Floats:
        """A number for each cell: a gate's share of the input, or some of the weights."""
        if self.cell is not None:
            at = first + self.cell
            source = self.weight(at) if port else self.context.read((self.plane, 0, self.time, at))
            self.context.row(source, working=name)
        return (self.weights if port else self.shares)[first : first + self.cells]

    def recur(self, name: str, first: int, sums: Floats, gated: Floats | None = None) -> Floats:
        """Adds the earlier hidden values, or else the `gated` ones, times the gate's weights."""
        start = sums
        for source, value in enumerate(self.before[: self.hidden] if gated is None else gated):
            at = source * len(self.shares) + first
            products = value * self.weights[at : at + self.cells]
            sums = sums + products
            if self.cell is not None:
                factor = (
                    self.earlier(source) if gated is None else Element("gated", (source,), value)
                )
                working = f"{name}: {show(products[self.cell])}"
                self.context.row(factor, self.weight(at + self.cell), working=working)
        return self.line(f"{name}, sum", f"{{}} + {self.hidden} products", [start], sums)


def _gru(context: RuleContext, gru: Gru) -> Any:
    cells = context.term.shape[3]
    step = _TimeStep(context, "GRU", cells, cells)
    step.cell, biases = step.channel, 3 * cells * cells

    def recurrent_sum(name: str, number: int, gated: Floats | None = None) -> Floats:
        bias = step.own(f"{name}: bias", biases + number * cells, 2)
        return step.recur(name, number * cells, bias, gated)

    def gate(name: str, number: int, function: str, sums: Floats) -> Floats:
        share = step.own(f"{name}: the input's share", number * cells, 0)
        total = step.line(f"{name}, with the input", "{} + {}", [sums, share], sums + share)
        return step.function(name, function, total)

    update = gate("update gate", 0, "logistic", recurrent_sum("update gate", 0))
    reset = gate("reset gate", 1, "logistic", recurrent_sum("reset gate", 1))
    before = step.before
    if gru.reset_after:
        sums = recurrent_sum("candidate", 2)
        sums = step.line("reset", "{} × {}", [sums, reset], sums * reset)
    else:
        gated = step.line("gated", "{} × {}", [reset, before], reset * before)
        sums = recurrent_sum("candidate", 2, gated)
    candidate = gate("candidate", 2, "tanh", sums)
    mixed = (1 - update) * candidate + update * before
    step.line("hidden", "(1 − {0}) × {1} + {0} × {2}", [update, candidate, before], mixed)
    return mixed[step.channel]


class _LstmStep(_TimeStep):
    def __init__(self, context: RuleContext, lstm: Lstm) -> None:
        super().__init__(context, "LSTM", lstm.cells, context.term.shape[3] - lstm.cells)
        self.lstm, width = lstm, len(self.shares)
        # Where each part of the weights begins.
        self.biases = self.hidden * width
        self.peepholes = self.biases + width
        self.gains = self.peepholes + (width - self.cells) * lstm.peepholes
        self.projection = self.gains + width * lstm.normalized

    def gate(self, name: str, number: int, seen: Floats | None = None, peephole: int = 0) -> Floats:
        """`seen` has the cell values that its peepholes look at. The candidate has none."""
        lstm, first = self.lstm, number * self.cells
        levels = lstm.gates[number] if lstm.gates else Levels()
        sums = self.own(f"{name}: the input's share", first, 0)
        bias = self.own(f"{name}: bias", self.biases + first, 2)
        if not lstm.normalized:
            sums = self.line(f"{name}, with the bias", "{} + {}", [sums, bias], sums + bias)
        sums = self.rounded(levels, self.recur(name, first, self.rounded(levels, sums)))
        if lstm.peepholes and seen is not None:
            weight = self.own(f"{name}: peephole", self.peepholes + peephole * self.cells, 2)
            sums = self.line("peephole", "{} + {} × {}", [sums, weight, seen], sums + weight * seen)
        if lstm.normalized:
            sums, gain = (
                self.rounded(levels, sums),
                self.own(f"{name}: gain", self.gains + first, 2),
            )
            mean = sums.cumsum()[-1] / np.float32(self.cells)
            variance = ((sums - mean) ** 2).cumsum()[-1] / np.float32(self.cells)
            inverse = 1 / np.sqrt(variance + np.float32(1e-8))
            numbers = f"({{}} − {show(mean)}) × {show(inverse)} × {{}} + {{}}"
            normal = (sums - mean) * inverse * gain + bias
            sums = self.line("normalise over the cells", numbers, [sums, gain, bias], normal)
        return self.function(name, lstm.activation if seen is None else "logistic", sums)

    def clipped(self, limit: float, x: Floats) -> Floats:
        if not limit:
            return x
        return self.line("clip", f"{{}} within ±{show(limit)}", [x], np.clip(x, -limit, limit))

    def projected(self, gated: Floats) -> Floats:
        """From here on, the numbers written down are those of a hidden value."""
        self.cell, biases = self.channel, self.projection + self.cells * self.hidden
        self.context.row(self.weight(biases + self.cell), working="projection: bias")
        sums = start = self.weights[biases:]
        for source, value in enumerate(gated):
            at = self.projection + source * self.hidden
            products = value * self.weights[at : at + self.hidden]
            sums = sums + products
            factors = Element("gated", (source,), value), self.weight(at + self.cell)
            self.context.row(*factors, working=f"projection: {show(products[self.cell])}")
        self.line("projection", f"{{}} + {self.cells} products", [start], sums)
        return self.clipped(self.lstm.projection_clip, sums)


def _lstm(context: RuleContext, lstm: Lstm) -> Any:
    step = _LstmStep(context, lstm)
    is_cell, old = step.channel >= step.hidden, step.before[step.hidden :]
    if is_cell or not lstm.projected:
        step.cell = step.channel - step.hidden * is_cell
        context.row(step.earlier(step.hidden + step.cell), working="what the cell held")
    first = 0 if lstm.coupled else 1
    forget = step.gate("forget gate", first, old, first)
    if lstm.coupled:
        taken = step.line("input gate", "1 − {}", [forget], 1 - forget)
    else:
        taken = step.gate("input gate", 0, old, 0)
    new = step.gate("candidate", first + 1)
    cell = forget * old + taken * new
    step.line("cell", "{} × {} + {} × {}", [forget, old, taken, new], cell)
    cell = step.clipped(lstm.cell_clip, cell)
    if is_cell:
        return cell[step.channel - step.hidden]
    output = step.gate("output gate", first + 2, cell, first + 1)
    activated = step.function("activated cell", lstm.activation, cell)
    gated = step.line("hidden", "{} × {}", [output, activated], output * activated)
    gated = step.rounded(lstm.gated, gated)
    hidden = step.projected(gated) if lstm.projected else gated
    return step.rounded(lstm.hidden, hidden)[step.channel]


RULES: dict[type, Rule] = {Gru: _gru, Lstm: _lstm}
