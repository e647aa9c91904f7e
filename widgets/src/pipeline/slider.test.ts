import assert from "node:assert/strict";
import { test } from "node:test";
import type { Parameter } from "./messages";
import { sliderOf } from "./slider";

const LEVEL: Parameter = {
  name: "threshold",
  kind: "number",
  default: 128,
  optional: false,
  slider: [0, 255],
  step: 1,
  isLevel: true,
};

test("a level's slider spans the values that its node reads", () => {
  assert.deepEqual(sliderOf(LEVEL, [0, 255]), { low: 0, high: 255, step: 1 });
  assert.deepEqual(sliderOf(LEVEL, [-1020, 1020]), { low: -1020, high: 1020, step: 1 });
  assert.deepEqual(sliderOf(LEVEL, [0, 0.9876]), { low: 0, high: 0.988, step: 0.001 });
  assert.deepEqual(sliderOf(LEVEL, [0, 1]), { low: 0, high: 1, step: 0.001 });
});

test("any other slider, or one with no values yet, keeps its own span", () => {
  const usual = { low: 0, high: 255, step: 1 };
  assert.deepEqual(sliderOf({ ...LEVEL, isLevel: false }, [0, 9000]), usual);
  assert.deepEqual(sliderOf(LEVEL, undefined), usual);
});
