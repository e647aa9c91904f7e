import assert from "node:assert/strict";
import { test } from "node:test";
import { liveBytes, nameIn, ticks } from "./arena";
import type { Arena } from "./messages";

test("the live bytes change where blocks begin and end", () => {
  const arena = {
    blocks: [
      [0, 2, 10],
      [1, 4, 5],
      [2, 3, 10],
    ],
  } as Arena;
  assert.deepEqual(liveBytes(arena), [
    [0, 10],
    [1, 15],
    [2, 15],
    [3, 5],
    [4, 0],
  ]);
});

test("ticks are round and lie in the range", () => {
  assert.deepEqual(ticks(130, 1010, 4), [500, 1000]);
  assert.deepEqual(ticks(0, 3, 10), [0, 1, 2, 3]);
});

test("a signature's name stands for the tensor's", () => {
  const arena = { aliases: { "serving_default_x:0": "x" } as Arena["aliases"] } as Arena;
  assert.equal(nameIn(arena, "serving_default_x:0"), "x");
  assert.equal(nameIn(arena, "constructor"), "constructor");
});
