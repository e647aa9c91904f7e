import assert from "node:assert/strict";
import { test } from "node:test";
import { pathFrom } from "./drops";

test("a dragged file is found from the notebook's folder", () => {
  assert.equal(pathFrom("lab.ipynb", "cat.png"), "cat.png");
  assert.equal(pathFrom("a/b/lab.ipynb", "a/b/photos"), "photos");
  assert.equal(pathFrom("a/b/lab.ipynb", "a/c/b/cat.png"), "../c/b/cat.png");
  assert.equal(pathFrom("a/b/lab.ipynb", "a"), "..");
  assert.equal(pathFrom("a/lab.ipynb", "a"), ".");
});
