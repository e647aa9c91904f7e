import assert from "node:assert/strict";
import { test } from "node:test";
import { type Focus, moved, type Point, pinsAfterClick, pointInPicture } from "./focus";

const LENGTHS: Point = [2, 4, 6];

test("keys move the point, and stop at the edges", () => {
  assert.deepEqual(moved([0, 1, 2], "ArrowRight", LENGTHS), [0, 1, 3]);
  assert.deepEqual(moved([0, 1, 2], "PageDown", LENGTHS), [1, 1, 2]);
  assert.deepEqual(moved([0, 3, 0], "ArrowDown", LENGTHS), [0, 3, 0]);
  assert.deepEqual(moved([0, 3, 0], "ArrowLeft", LENGTHS), [0, 3, 0]);
  assert.equal(moved([0, 0, 0], "Enter", LENGTHS), null);
});

test("the far edge of a picture is its last element", () => {
  assert.deepEqual(pointInPicture(1, 0.5, 0.49, LENGTHS), [1, 2, 2]);
  assert.deepEqual(pointInPicture(0, 1, 1, LENGTHS), [0, 3, 5]);
});

test("only a second click on the same element of the same result unpins it", () => {
  const focus: Focus = { output: 0, point: [0, 1, 2] };
  assert.equal(pinsAfterClick(false, focus, focus), true);
  assert.equal(pinsAfterClick(true, focus, { output: 0, point: [0, 1, 2] }), false);
  assert.equal(pinsAfterClick(true, focus, { output: 1, point: [0, 1, 2] }), true);
  assert.equal(pinsAfterClick(true, focus, { output: 0, point: [0, 1, 3] }), true);
});
