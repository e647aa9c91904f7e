import assert from "node:assert/strict";
import { test } from "node:test";
import type { PipelineNode } from "../messages";
import { findBlocks, titler, withFolded } from "./folding";

/** A chain of nodes, in which each "add" also reads the one five before it. */
function chain(steps: [name: string, origin: string][]) {
  return steps.map(([name, origin], at) => {
    const sources = [steps[at - 1], origin === "add" && steps[at - 5]];
    const ports = sources.flatMap((step) => (step ? [{ source: step[0], constant: null }] : []));
    const values = [{ name, shape: "4×8", output: at === steps.length - 1 ? name : null }];
    return { name, origin, kind: "operator", ports, values } as PipelineNode;
  });
}

const LAYER = "query key softmax mix add norm up gelu down bias add norm".split(" ");

function encoder(layers: number, nameOf: (layer: number, at: number) => string) {
  const steps = Array.from({ length: layers }, (_, layer) =>
    LAYER.map((origin, at): [string, string] => [nameOf(layer, at), origin]),
  );
  return chain([["embed", "gather"], ["norm", "norm"], ...steps.flat(), ["head", "mean"]]);
}

test("a transformer's layers are cut where their names say, and fold to a chain", () => {
  const nodes = encoder(4, (layer, at) => `/encoder/layer.${layer}/step${at}_output_0`);
  assert.equal(titler(nodes, 13)("/encoder/layer.2/step7_output_0"), "step7");
  const blocks = findBlocks(nodes);
  assert.deepEqual(
    blocks.map(({ title, nodes }) => [title, nodes.length]),
    [0, 1, 2, 3].map((layer) => [`layer.${layer}`, 12]),
  );
  const shown = withFolded(nodes, blocks);
  assert.equal(shown.length, 7);
  shown.slice(1).forEach(({ ports, values }, at) => {
    assert.deepEqual(
      ports.map(({ source }) => source),
      [shown[at]?.name],
    );
    assert.equal(values.length, 1);
  });
});

test("blocks with no names of their own are numbered", () => {
  const blocks = findBlocks(encoder(4, (layer, at) => `node_${12 * layer + at}`));
  assert.deepEqual(
    blocks.map(({ title }) => title),
    ["block 1", "block 2", "block 3", "block 4"],
  );
});

test("a small model, and a long row of one operator, stay as they are", () => {
  assert.deepEqual(findBlocks(encoder(3, (layer, at) => `${layer}/${at}`)), []);
  assert.deepEqual(findBlocks(chain(Array.from({ length: 100 }, (_, k) => [`n${k}`, "abs"]))), []);
});
