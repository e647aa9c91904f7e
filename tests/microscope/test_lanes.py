"""Each instruction's lane map, against what the emulator does with that instruction."""

import numpy as np
import pytest

import armlab as al
from armlab.microscope.lanes.meaning import with_indices
from armlab.microscope.lanes.operands import GENERAL_START

pytestmark = pytest.mark.platforms

# In each, % stands for the next of the alternatives that follow the bar.
A64 = """
% v0.4s, v1.16b, v2.16b | sdot udot
% v0.4s, v1.16b, v2.4b[2] | sdot udot
% v0.8h, v1.8b, v2.8b | smull umlal smlsl uaddl ssubl uabdl sabal
% v0.8h, v1.16b, v2.16b | umull2 smlal2 uaddl2 usubl2
% v0.8h, v1.8h, v2.16b | uaddw2 ssubw2
% v0.4s, v1.8h, v2.h[5] | smlal2 sqdmull2
% v0.4s, v1.4h, v2.4h | fmlal fmlal2 sqdmlal
% v0.8h, v1.8h, v2.8h | fmla fmls fadd fmul fdiv fmaxnm fcmgt faddp fabd frecps mla sqrdmulh
% v0.8h, v1.8h, v2.8h | sqrdmlah uqadd sqsub urhadd shsub umax sminp addp srshl cmhi cmtst
% v0.8h, v1.8h, v2.8h | zip1 zip2 uzp1 uzp2 trn1 trn2
% v0.8h, v1.8h, v2.h[7] | fmla fmul mul sqdmulh
% v0.16b, v1.16b, v2.16b | and orr eor bic orn bsl bit bif
% v0.8b, v1.8h, v2.8h | addhn raddhn
% v0.16b, v1.8h, v2.8h | raddhn2 subhn2
% v0.8b, v1.8h, #3 | shrn rshrn sqrshrun uqshrn
% v0.16b, v1.8h, #3 | shrn2 sqrshrun2
% v0.4s, v1.4s, #3 | shl sshr urshr usra srsra sli sri sqshlu
% v0.4s, v1.4s | scvtf ucvtf fcvtzs fcvtns fcvtau frintn frintm fsqrt frecpe abs neg clz rev64
% v0.4s, v1.8h | uaddlp sadalp fcvtl2
% v0.8h, v1.4s | xtn2 sqxtn2 sqxtun2 fcvtn2
% v0.4h, v1.4s | xtn uqxtn fcvtn
% s0, v1.4s | addv smaxv fminv
% v0.16b, v1.16b | mov mvn cnt rbit rev16 rev32
% v0.16b, {v1.16b, v2.16b}, v3.16b | tbl tbx
% v0.16b, v1.16b, v2.16b, #5 | ext
% v0.8h, v1.16b, #0 | ushll2
% v0.4s, v1.s[3] | dup
% v0.h[2], v1.h[6] | mov
% v0.8h, w9 | dup
% v0.s[1], w9 | mov
% w9, v1.b[7] | umov
% s0, s1, s2, s3 | fmadd
% {v0.8h, v1.8h}, [x10] | ld1 ld2 st1 st2 ld2r
% {v0.16b, v1.16b, v2.16b}, [x10] | ld3 st3
% {v0.2s, v1.2s, v2.2s, v3.2s}, [x10] | ld4 st4
% {v0.h, v1.h}[3], [x10] | ld2 st2
% {v0.4s}, [x10] | ld1r
% d0, d1, [x10] | ldp stp
% w9, [x10, #3] | ldrsb ldurh sturh
"""
A32 = """
% q0, d2, d4 | vmull.s8 vmlal.u8 vaddl.s16 vabdl.u8
% q0, q1, d4 | vaddw.u8
% q0, d2, d5[1] | vmlal.s16
% q0, q1, d5[1] | vmla.f32 vqrdmulh.s32
% q0, q1, q2 | vfma.f32 vadd.i16 vqadd.u8 vrhadd.u8 vmax.f32 vrshl.s32 vcgt.u8 vbsl vand
% d0, d2, d4 | vpadd.i16 vpmax.u8
% d0, q1 | vmovn.i16 vqmovn.s32 vqmovun.s16 vcvt.f16.f32
% d0, q1, #3 | vrshrn.i16 vqrshrun.s32
% q0, d2 | vmovl.u8 vcvt.f32.f16
% q0, q1 | vpaddl.u8 vpadal.s16 vcvt.f32.s32 vcvt.s32.f32 vzip.8 vuzp.16 vtrn.32 vswp vrev64.8 vmov
% q0, q1, q2, #3 | vext.8 vext.32
% d0, {d2, d3}, d4 | vtbl.8 vtbx.8
% q0, d3[1] | vdup.16
% d1[1], r2 | vmov.32
% d0, r2, r3 | vmov
% r2, r3, d1 | vmov
% s0, s5, s6 | vadd.f32
% {d0, d2, d4}, [r1] | vld3.8 vst3.8
% {d0, d1, d2, d3}, [r1] | vld2.16 vst2.16 vld1.32 vld4.8
% {d0[], d1[]}, [r1] | vld1.16 vld2.16
% {d0[1]}, [r1] | vld1.32 vst1.32
% r1, {d0, d1} | vldmia vstmia
"""
C = """
const char *invoke(const al_context *context, const al_tensor *in, const al_tensor *out) {
#if defined(__aarch64__) && %(wide)d || defined(__arm__) && !%(wide)d
  register void *place __asm__("%(place)s") = memcpy(out[0].data, in[0].data, 64);
  __asm__ volatile("%(code)s" : : "r"(place) : "memory", "v0", "v1", "v2", "v3", %(general)s);
#endif
  return NULL;
}
"""


def recorded(table, core):
    rows = [line.split(" | ") for line in table.strip().splitlines()]
    lines = [form.replace("%", name) for form, names in rows for name in names.split()]
    is_wide = core != "cortex-a7"
    code = "\\n".join(["nop", *lines, "nop"])
    code = f".arch armv8.4-a+fp16+fp16fml+dotprod\\n{code}" if is_wide else code
    names = ("x10", '"x9"') if is_wide else ("r1", '"r2", "r3"')
    source = C % {"wide": is_wide, "place": names[0], "code": code, "general": names[1]}

    class Everything:
        c = source if is_wide else source.replace('"v', '"q')

        def prepare(self, context, x):
            return x

    graph, x = al.Graph(), np.arange(1, 65, dtype="uint8")
    graph.output(
        "y", al.custom_op("everything", dtypes=["uint8"])(Everything)(graph.input("x", x.shape))
    )
    run = al.compile(graph, target=core).examine(x)
    first = next(
        n for n, each in enumerate(run.instructions) if each.text.startswith(("nop", "mov r0, r0"))
    )
    return run, range(first + 1, first + 1 + len(lines))


class Core:
    """Runs one instruction on given registers."""

    def __init__(self, machine):
        self.machine, self.engine = machine, machine._new_engine(0)
        is_wide = machine.core.pointer_bytes == 8
        vector = [(f"Q{n}", 16 * n, 16) if is_wide else (f"D{n}", 8 * n, 8) for n in range(8)]
        general = [("X9", 9, 8)] if is_wide else [("R2", 2, 4), ("R3", 3, 4)]
        self.registers = vector + [
            (name, GENERAL_START + 16 * n, size) for name, n, size in general
        ]

    def run(self, instruction, before):
        after = before.copy()
        for name, start, size in self.registers:
            value = int.from_bytes(before[start : start + size].tobytes(), "little")
            self.engine.reg_write(self.machine._constant("REG", name), value)
        self.engine.emu_start(instruction.address, instruction.address + 4)
        for name, start, size in self.registers:
            value = self.engine.reg_read(self.machine._constant("REG", name))
            after[start : start + size] = list(value.to_bytes(size, "little"))
        return after


def span(lanes, lane):
    return slice(lanes.start + lane * lanes.size, lanes.start + (lane + 1) * lanes.size)


def check_feeds(core, instruction, generator):
    """With its feeds kept and all else changed, a lane is the same. A shuffle's is its feed."""
    before = generator.integers(0, 60, 1024, "uint8")  # as floats, these are finite
    meaning, after = instruction._meaning, core.run(instruction, before)
    meaning = with_indices(meaning, before) if meaning.is_lookup else meaning
    for result, feeds in zip(meaning.results, meaning.feeds, strict=True):
        for lane, feed in enumerate(feeds):
            own, other = span(result, lane), generator.integers(0, 256, 1024, "uint8")
            if feed is None:
                assert (after[own] == before[own]).all()
                continue
            spans = [span(meaning.sources[n], k) for n, k in feed]
            for each in spans:
                other[each] = before[each]
            assert (core.run(instruction, other)[own] == after[own]).all(), (instruction, lane)
            if meaning.kind == "shuffle" and len(feed) == 1 + meaning.is_lookup:
                assert all(a == b for a, b in zip(after[own], before[spans[0]], strict=False))


def check_places(run, index):
    meaning, log = run.instructions[index]._meaning, run._memory
    (access,) = log.at(index)
    memory = log.contents(log.regions[log.region[access]], index)[log.offset[access] :]
    registers, reached = run._registers.after(index), set()
    for lanes, places in zip((*meaning.sources, *meaning.results), meaning.places, strict=True):
        for byte, at in enumerate(places):
            assert at < 0 or registers[lanes.start + byte] == memory[at]
        reached |= set(places) - {-1}
    assert reached == set(range(log.size[access]))


@pytest.mark.parametrize(
    ("table", "core"), [(A64, "cortex-a76"), (A32, "cortex-a7")], ids=["64", "32"]
)
def test_each_lane_comes_from_where_its_map_says(table, core):
    run, indices = recorded(table, core)
    emulated, generator = Core(run._specimen._recorder._machine), np.random.default_rng(0)
    view = run.show()
    for index in indices:
        instruction = run.instructions[index]
        assert instruction._meaning.is_known, instruction
        if instruction._meaning.places is None:
            check_feeds(emulated, instruction, generator)
        else:
            check_places(run, index)
        view.position = index
        stage = view._instant["stage"]
        for row in stage["below"]:
            assert len(row["feeds"]) == len(row["values"]) == len(row["colours"]), instruction
            assert all(stage["above"][n]["values"][k] for feed in row["feeds"] for n, k in feed)
        if instruction.text.startswith("fmla v0.8h"):
            assert stage["below"][0]["detail"] == "8 × float16"
    view.close()
