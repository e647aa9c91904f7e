import assert from "node:assert/strict";
import { test } from "node:test";
import type { Layer, Shown } from "./messages";
import { verdictOf } from "./verdict";

function verdict(errors: (number | null)[], rest: Partial<Shown> = {}) {
  const layers = errors.map(
    (relative, index) => ({ name: `${index}`, relative, diverges: (relative ?? 1) > 0.1 }) as Layer,
  );
  return verdictOf({ layers, unmatched: 0, is_partial: false, ...rest } as Shown);
}

test("agreement is claimed only of what was compared", () => {
  assert.equal(verdict([0, 0]).headline, "Every layer has the same values");
  assert.equal(verdict([0, 0], { unmatched: 1 }).headline, "The paired layers are equal");
  for (const errors of [[0], [0.01]]) {
    assert.equal(verdict(errors, { is_partial: true }).headline, "Only a part was compared");
  }
});

test("the first to diverge need not be the worst, and an infinite error is the worst", () => {
  const { first, worst, headline } = verdict([0, 0.2, null, 0.9], { is_partial: true });
  assert.deepEqual([first?.name, worst?.name, headline], ["1", "2", "First to diverge"]);
});

test("where effects are known, the worst is the diverging layer that ranks first", () => {
  const layers = [0.5, 0.2, 0.3].map(
    (effect, index) =>
      ({
        name: `${index}`,
        relative: 1,
        effect,
        rank: [0, 2, 1][index],
        diverges: index > 0,
      }) as Layer,
  );
  assert.equal(verdictOf({ layers } as Shown).worst?.name, "2");
});
