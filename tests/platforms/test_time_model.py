"""The model of each core's pipes, on machine code that is written by hand."""

import pytest

from armlab.deploy.timing import decoding
from armlab.deploy.timing.decoding import decode
from armlab.deploy.timing.schedule import work_of
from armlab.targets.pipes import costs_of

ADD, SUBS, LOAD_Q, NOP = 0x91000400, 0xF1000529, 0x3DC0003F, 0xD503201F


def fmla(register):
    return 0x4E3FCFC0 + register  # v<register>.4s, v30.4s, v31.4s


def code(*words, nbytes=4):
    return b"".join(word.to_bytes(nbytes, "little") for word in words)


def cycles_a_turn(core, *words):
    back = 0x54000001 | (-len(words) & 0x7FFFF) << 5  # b.ne to the first
    work = work_of([(code(*words, back), 100)], "a64", core)
    assert work.instructions == 100 * (len(words) + 1)
    return work.cycles / 100


@pytest.mark.parametrize(
    ("encoding", "word", "kind", "nbytes", "accumulates"),
    [
        ("a64", code(0x4E829420), "dot", 16, True),  # sdot
        ("a64", code(0x1E222820), "float", 4, False),  # fadd s0
        ("a64", code(0x0E628020), "long_multiply", 16, True),  # smlal
        ("a64", code(0x4CDF4010), "unzipping_load", 48, False),  # ld3
        ("a64", code(0xA9400400), "load", 16, False),  # ldp
        ("a64", code(0x3D800000), "vector_store", 16, False),  # str q0
        ("a64", code(0x1B020C20), "multiply", 16, False),  # madd
        ("a64", code(0x4E010C20), "transfer", 16, False),  # dup v0.16b, w1
        ("a32", code(0xF2020844), "vector", 16, False),  # vadd.i8 q0
        ("a32", code(0xF4200A0F), "vector_load", 16, False),  # vld1.8 {d0, d1}
        ("a32", code(0xE92D4010), "store", 8, False),  # push {r4, lr}
        ("thumb", code(0xFB21, 0x0002, nbytes=2), "multiply", 16, True),  # smlad r0, r1, r2, r0
        ("thumb", code(0x6808, nbytes=2), "load", 4, False),  # ldr r0, [r1]
    ],
)
def test_instructions_are_known_by_their_kinds(encoding, word, kind, nbytes, accumulates):
    found = decode(word, encoding)
    assert (found.kind, found.nbytes, found.accumulates) == (kind, nbytes, accumulates)


def test_every_kind_has_a_cost():
    kinds = {kind for kind, _ in (*decoding._SCALAR_KINDS, *decoding._VECTOR_KINDS)}
    assert kinds | {"transfer"} == set(costs_of("cortex-a76"))


def test_a_loop_is_bound_by_its_busiest_pipe_or_by_its_longest_chain():
    apart, chained = [fmla(n) for n in range(8)], [fmla(0)] * 8
    for core, alone, waiting in [("cortex-a76", 4, 16), ("cortex-a72", 8, 24)]:
        assert cycles_a_turn(core, *apart, SUBS) == alone
        assert cycles_a_turn(core, *chained, SUBS) == waiting


def test_only_a_core_that_runs_in_order_waits_for_a_load():
    sums = [fmla(n) for n in range(8)]
    early, late = [LOAD_Q, *[NOP] * 6, *sums], [*[NOP] * 6, LOAD_Q, *sums]
    assert cycles_a_turn("cortex-a76", *early) == cycles_a_turn("cortex-a76", *late)
    assert cycles_a_turn("cortex-a55", *early) < cycles_a_turn("cortex-a55", *late)


def test_short_blocks_overlap_only_out_of_order():
    blocks = [(code(*map(fmla, range(4))), 10), (code(*[ADD + 33 * n for n in range(4)]), 10)]
    assert work_of(blocks, "a64", "cortex-a72") == (80, 40)
    assert work_of(blocks, "a64", "cortex-a55") == (80, 60)


def test_thumbs_instructions_have_two_sizes():
    loop = code(0x6808, 0xFB21, 0x0002, 0xD1FB, nbytes=2)  # ldr, smlad, and bne to the ldr
    assert work_of([(loop, 10)], "thumb", "cortex-m4") == (30, 10 * (1.5 + 1 + 3))
