import assert from "node:assert/strict";
import { test } from "node:test";
import type { PipelineNode, Point } from "../messages";
import { NODE, positionsOf } from "./layout";

const CANVAS = { width: 2000, height: 600 };

function node(name: string, sources: string[], position: Point | null = null) {
  const ports = sources.map((source) => ({ name: source, source }));
  return { name, ports, values: [{ name }], position } as PipelineNode;
}

test("a node stands right of what it reads, and a cycle is laid out too", () => {
  const nodes = [node("c", ["a", "b"]), node("a", []), node("b", ["a"]), node("d", ["d"])];
  const at = Object.fromEntries(positionsOf(nodes, CANVAS));
  assert.equal(Object.keys(at).length, 4);
  assert.ok(Number(at.a?.x) < Number(at.b?.x) && Number(at.b?.x) < Number(at.c?.x));
});

test("placed nodes stay, and new ones find free room beside their source", () => {
  const nodes = [node("a", [], { x: 5, y: 7 }), node("b", ["a"]), node("c", ["a"])];
  const { a, b, c } = Object.fromEntries(positionsOf(nodes, CANVAS));
  assert.deepEqual(a, { x: 5, y: 7 });
  assert.ok(Number(b?.x) > 5 + NODE.width && Number(c?.y) > Number(b?.y) + NODE.height);
});
