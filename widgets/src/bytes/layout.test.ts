import assert from "node:assert/strict";
import { test } from "node:test";
import { locator, offsetOf } from "./layout";
import type { Placed } from "./messages";

const placed = (first: number, strides: number[], padded: Placed["padded"]): Placed => ({
  ...{ name: "t", colour: "", shape: [3, 4], itemsize: 4 },
  ...{ first, strides, padded },
});

test("every byte of an element leads back to its index, whatever the strides", () => {
  const whole: Placed["padded"] = [
    [0, 3],
    [0, 4],
  ];
  const layouts = [
    placed(
      28,
      [24, 4],
      [
        [-1, 4],
        [-1, 5],
      ],
    ),
    placed(0, [4, 12], whole),
    placed(32, [-16, 4], whole),
  ];
  for (const layout of layouts) {
    const [[top, bottom] = [0, 0], [left, right] = [0, 0]] = layout.padded;
    for (let row = top; row < bottom; row++) {
      for (let column = left; column < right; column++) {
        const offset = offsetOf(layout, [row, column]);
        assert.deepEqual(locator(layout)(offset + 3), [row, column]);
      }
    }
  }
});

test("a byte between the elements belongs to none", () => {
  const find = locator(
    placed(
      8,
      [40, 8],
      [
        [0, 3],
        [0, 4],
      ],
    ),
  );
  assert.deepEqual(
    [0, 8, 12, 44, 500].map((byte) => find(byte)),
    [null, [0, 0], null, null, null],
  );
});
