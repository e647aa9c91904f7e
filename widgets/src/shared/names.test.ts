import assert from "node:assert/strict";
import { test } from "node:test";
import { shortener } from "./names";

const layer = (block: number, kind: string) =>
  `MobilenetV2/expanded_conv_${block}/${kind}/BatchNorm/FusedBatchNormV3;MobilenetV2/Conv2D`;
const LAYERS = [1, 2, 11].flatMap((block) => ["expand", "project"].map((k) => layer(block, k)));

test("the part that differs is kept", () => {
  assert.equal(shortener(LAYERS, 24)(layer(11, "project")), "expanded_conv_11/project");
});

test("a name that fits stays as it is", () => {
  assert.equal(shortener(["a/b;c", ...LAYERS], 24)("a/b;c"), "a/b;c");
});

test("a fused part tells apart names that begin alike", () => {
  const names = ["first", "second"].map((part) => `model/activation/Relu;model/${part}/BiasAdd`);
  assert.deepEqual(names.map(shortener(names, 7)), ["first", "second"]);
});

test("no two names come out alike or too long", () => {
  const names = [
    ...LAYERS,
    ...["a", "b", "c"].map((first) => first + "x".repeat(50)),
    "/;".repeat(30),
  ];
  for (let most = 8; most < 60; most++) {
    const short = names.map(shortener(names, most));
    assert.equal(new Set(short).size, names.length);
    assert.ok(short.every((name) => name.length <= most));
  }
});

test("a name from elsewhere keeps its end", () => {
  assert.equal(shortener(LAYERS, 8)("some/other/tensor"), "…/tensor");
});

test("with little room, both parts that differ are squeezed in", () => {
  assert.equal(shortener(LAYERS, 16)(layer(11, "project")), "…conv_11/project");
});
