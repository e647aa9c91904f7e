import assert from "node:assert/strict";
import { test } from "node:test";
import type { Operator } from "./messages";
import { search } from "./search";

function operator(name: string, summary: string, choices: string[] = []): Operator {
  const parameters = [
    { name: "mode", kind: "choice" as const, default: null, optional: false, choices },
  ];
  return { name, family: "Pixels", summary, parameters };
}

const OPERATORS = [
  operator("convert_color", "Converts an image.", ["rgb", "gray", "nv12"]),
  operator("normalize", "Subtracts a mean."),
  operator("mean", "The average of a gray image."),
];

const found = (query: string) => search(OPERATORS, query).map(({ name }) => name);

test("a parameter's choice finds its operator, in either spelling", () => {
  for (const query of ["gray", "grey", "Greyscale", "NV12", "colour", "convert rgb"]) {
    assert.deepEqual(found(query), ["convert_color"], query);
  }
  assert.deepEqual(found("normalise"), ["normalize"]);
});

test("a name comes before a summary, and an empty search has all", () => {
  assert.deepEqual(found("mean"), ["mean"]);
  assert.deepEqual(found("average"), ["mean"]);
  assert.equal(found("").length, OPERATORS.length);
  assert.deepEqual(found("("), []);
});
