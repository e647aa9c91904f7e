import assert from "node:assert/strict";
import { test } from "node:test";
import { indexAt, place } from "./layout";
import type { LaneRow } from "./messages";

const row = (lanes: number) => ({ values: Array(lanes).fill("0") }) as LaneRow;

test("an offset gives its element, and padding gives none", () => {
  assert.deepEqual(indexAt([1, 4, 5, 3], [64, 16, 3, 1], 16 * 2 + 3 * 4 + 1), [0, 2, 4, 1]);
  assert.equal(indexAt([4, 5, 3], [16, 3, 1], 15), null);
});

test("the three registers of an ld3 fit side by side in a narrow view", () => {
  const { below } = place({ isMove: true, above: [row(48)], below: [16, 16, 16].map(row) }, 600);
  const ends = below.flatMap(({ x, laneWidth }) => [x, x + 16 * laneWidth]);
  assert.deepEqual(
    [0, ...ends, 600].sort((a, b) => a - b),
    [0, ...ends, 600],
  );
});
