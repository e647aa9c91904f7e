"""The checks of lessons 12 to 14. A hint is given only after testing that it is true."""

from collections.abc import Callable
from reprlib import repr as brief
from typing import Any

import numpy as np

import armlab as al
from armlab.course.verdict import Check, Verdict, not_yet, right, whole_number


def swapped_channels(swap: object) -> Verdict:
    if not isinstance(swap, str):
        return not_yet("Give the kernel's C as a string.")

    class Swap:
        c = swap

        def prepare(self, context: object, x: al.TensorInfo) -> al.TensorInfo:
            return x

    photo = np.random.default_rng(0).integers(0, 256, (8, 32, 3), "uint8")
    graph, operator = al.Graph(), al.custom_op("swap", dtypes=["uint8"])(Swap)
    graph.output("bgr", operator(graph.input("rgb", photo.shape)))
    with al.compile(graph, target="cortex-a72") as plan:
        run = plan.examine(photo)
    made = run.outputs["bgr"]
    if run.note:
        return not_yet(run.note)
    if np.array_equal(made, photo):
        return not_yet("That is still a copy. In which order does vst3q_u8 get the registers?")
    if (wrong := (made != photo[..., ::-1]).any(2)).any():
        given, got = photo[wrong][0].tolist(), made[wrong][0].tolist()
        return not_yet(f"The pixel {given} became {got}, and should be {given[::-1]}.")
    return right(f"It swaps {wrong.size} pixels in {len(run.instructions):,} instructions.")


def padded_rows(transposed: Callable[[int], Any], width: object) -> Verdict:
    if (floats := whole_number(width)) is None or not 128 <= floats <= 144:
        return not_yet(f"The width is a whole number from 128 to 144, and you gave {brief(width)}.")
    misses = transposed(floats).cache().misses_by_tensor["x"][0]
    said = f"With rows {floats / 16:g} lines apart, the input misses {misses:,} times."
    if misses >= 300:
        return not_yet(f"{said} Too many lines of a column still share a set.")
    return right(f"{said} It was 2,048.")


def dot_product(sdot: Callable[..., Any]) -> Verdict:
    generator = np.random.default_rng(0)
    for most, group in ((4, 0), (4, 1), (4, 2), (4, 3), (128, 0), (128, 3)):
        sums = generator.integers(-9999, 9999, 4, "int32")
        weights, pixels = generator.integers(-most, most, (2, 16), "int8")
        products = weights.reshape(4, 4).astype(int) @ pixels.reshape(4, 4).T
        yours = np.asarray(sdot(sums.copy(), weights.copy(), pixels.copy(), group))
        if yours.shape != (4,):
            return not_yet(f"Return four sums. You returned {brief(yours.tolist())}.")
        if np.array_equal(yours, expected := sums + products[:, group]):
            continue
        mistakes = (
            (products[:, group], "Add the products to the sums that you were given."),
            (sums + products.diagonal(), "All four sums use the same four bytes of pixels."),
            (sums + products[:, 0], f"That is group 0, and the group was {group}."),
        )
        hint = next((text for wrong, text in mistakes if np.array_equal(yours, wrong)), "")
        if most == 128 and not hint:
            hint = "Small bytes work. Can your products or their sum overflow?"
        gave = f"You gave {yours.tolist()}, and the instruction gives {expected.tolist()}."
        return not_yet(f"{gave} {hint}".strip())
    return right("That is sixteen multiplies and sixteen additions, in one instruction.")


CHECKS: tuple[Check, ...] = (swapped_channels, padded_rows, dot_product)
