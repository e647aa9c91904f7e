import assert from "node:assert/strict";
import { test } from "node:test";
import { Limit, latency, ordered } from "./contents";
import type { Bar, Times } from "./times";

const bars: Bar[] = Array.from({ length: 30 }, (_, step) => ({
  steps: [step],
  ...{ low: 0, median: step, high: 0, before: step === 3 ? 20 : step },
}));

test("the chosen step is always among the few bars", () => {
  const steps = ordered(bars, "slowest", 0).map((bar) => bar.steps[0]);
  assert.deepEqual([steps.length, steps[0], steps.at(-1)], [10, 29, 0]);
  assert.deepEqual(ordered(bars, "changed", -1)[0]?.steps, [3]);
});

test("an axis holds still until the data outgrows it or shrinks much", () => {
  const limit = new Limit();
  assert.deepEqual(
    [10, 10.5, 7, 20, 5].map((each) => Math.round(limit.fit(each) * 10)),
    [110, 110, 110, 220, 55],
  );
});

test("runs that are not comparable get no line in the latency chart", () => {
  const times = {
    runs: 1,
    latency: new Float32Array([1]),
    spread: [1, 1, 1],
    pinned: { median: 9 },
  };
  const { named } = latency({ ...times, pairing: null } as Times, new Limit());
  assert.deepEqual(named?.["pinned median"], { location: 0, visible: false });
});
