// How a stage's rows are laid out and named.
import type { Read, ShownStage } from "./messages";

/** How many elements the widest row reads: two in a convolution, whose bias row has only one. */
export function readsAcross(stage: ShownStage): number {
  return stage.rows.reduce((most, row) => Math.max(most, row.reads.length), 1);
}

/** The heading of the column beside each name. Values between primitives have no bytes. */
export function placeHeading(stage: ShownStage): "address" | "bytes" | "" {
  const reads = stage.rows.flatMap((row) => row.reads);
  if (reads.some((read) => read.address)) return "address";
  return reads.some((read) => read.bytes) ? "bytes" : "";
}

export function writeIndex({ index }: Read): string {
  return index.length ? `[${index.join(", ")}]` : "";
}

/** Python's reasons are phrases, with no capital and no full stop. */
export function asSentence(phrase: string): string {
  const text = phrase.startsWith("armlab") ? phrase : phrase.replace(/^./, (c) => c.toUpperCase());
  return text.replace(/\.?$/, ".");
}
