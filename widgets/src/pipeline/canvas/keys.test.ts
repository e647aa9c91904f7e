import assert from "node:assert/strict";
import { test } from "node:test";
import { actionOf } from "./keys";

const plain = (key: string) => ({ key, ctrlKey: false, metaKey: false, shiftKey: false });
const control = (key: string) => ({ ...plain(key), ctrlKey: true });

test("outside a text field, the editing keys reach the pipeline", () => {
  assert.equal(actionOf(control("z"), null), "undo");
  assert.equal(actionOf({ ...control("Z"), shiftKey: true }, null), "redo");
  assert.equal(actionOf({ ...plain("v"), metaKey: true }, null), "paste");
  assert.equal(actionOf(plain("Delete"), null), "delete");
  assert.equal(actionOf(plain("]"), null), "next");
  assert.equal(actionOf(plain("l"), null), null);
});

test("a field keeps its keys, except that an empty one passes on undo and Delete", () => {
  for (const stroke of [control("z"), plain("Delete"), plain("]")]) {
    assert.equal(actionOf(stroke, "12"), null);
  }
  assert.equal(actionOf(control("z"), ""), "undo");
  assert.equal(actionOf(plain("Delete"), ""), "delete");
  for (const stroke of [plain("Backspace"), plain("["), control("v")]) {
    assert.equal(actionOf(stroke, ""), null);
  }
});
