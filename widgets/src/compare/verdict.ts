import type { Layer, Shown } from "./messages";

const size = (layer: Layer) => layer.relative ?? Number.POSITIVE_INFINITY;

/** `worst` is undefined if all are equal. The headline claims nothing of what was not compared. */
export function verdictOf({ layers, unmatched, is_partial }: Shown) {
  const first = layers.find((layer) => layer.diverges);
  const suspects = layers.filter((layer) => (first ? layer.diverges : size(layer)));
  const hasEffects = suspects.some((layer) => layer.effect);
  const worst = suspects.sort((a, b) => (hasEffects ? a.rank - b.rank : size(b) - size(a)))[0];
  let headline = worst ? "No layer diverges" : "Every layer has the same values";
  if (unmatched) headline = worst ? "No paired layer diverges" : "The paired layers are equal";
  if (is_partial) headline = "Only a part was compared";
  return { first, worst, headline: first ? "First to diverge" : headline };
}
