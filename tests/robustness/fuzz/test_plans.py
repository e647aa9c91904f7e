"""What the plan fuzzer has found. `make sanitize` has its seeded run."""

import pytest

from armlab._native import call, ffi, lib
from armlab.errors import ArgumentError


def plan_a_copy(scratch_offset):
    """From the first 64 bytes of the one buffer to the next 64."""
    row = {"dtype": lib.AL_UINT8, "rank": 4, "shape": [1, 1, 64, 1], "strides": [0, 0, 1, 1]}
    step = {"input_count": 1, "output_count": 1, "inputs": [row], "outputs": [row | {"offset": 64}]}
    scratch = {"threads": 1, "offset": scratch_offset, "pitch": 64}
    steps = ffi.new("al_plan_step[]", [{"step": step, "scratch": scratch}])
    sizes, made = ffi.new("int64_t[]", [192]), ffi.new("al_image **")
    call(lib.al_image_write, ffi.new("al_plan_description *", (steps, sizes, 1, 1, 1)), made)
    lib.al_image_destroy(made[0])


@pytest.mark.parametrize("offset", [0, 64])
def test_scratch_may_lie_beside_an_operand_but_not_over_it(offset):
    plan_a_copy(128)
    with pytest.raises(ArgumentError, match="scratch overlaps"):
        plan_a_copy(offset)
