import assert from "node:assert/strict";
import { test } from "node:test";
import { asSentence, placeHeading, readsAcross, writeIndex } from "./layout";
import type { Read, ShownStage } from "./messages";

const padding: Read = { name: "padding", index: [], value: "0" };
const pixel: Read = { name: "x", index: [1, 2], value: "7", bytes: "07" };

function stage(...rows: Read[][]): ShownStage {
  const shown = rows.map((reads) => ({ reads, working: "" }));
  return { title: "", result: "", others: 0, rows: shown, more_rows: 0, lines: [] };
}

test("the widest row decides the columns", () => {
  assert.equal(readsAcross(stage([pixel], [padding, pixel])), 2);
  assert.equal(readsAcross(stage()), 1);
});

test("a column of places is headed only if some row has one", () => {
  assert.equal(placeHeading(stage([padding])), "");
  assert.equal(placeHeading(stage([padding], [pixel])), "bytes");
  assert.equal(placeHeading(stage([{ ...pixel, address: "0x40" }])), "address");
});

test("a scalar has no index", () => {
  assert.deepEqual([pixel, padding].map(writeIndex), ["[1, 2]", ""]);
});

test("a reason becomes a sentence, and armlab keeps its small letter", () => {
  assert.equal(asSentence("this is an input"), "This is an input.");
  assert.equal(asSentence("armlab does not know it."), "armlab does not know it.");
});
