// What the deployed plan made of each node.
import { formatBytes } from "../shared/format";
import { useTrait } from "../shared/hooks";
import type { PipelineModel, Placed, Transfer } from "./messages";

export const usePlacement = (model: PipelineModel) => useTrait(model, "_placement");

export const usePlaced = (model: PipelineModel, name: string) =>
  usePlacement(model).nodes.find((each) => each.name === name);

/** Empty where nothing is deployed, as in a Pipeline view on its own. */
export const useOffers = (model: PipelineModel) => useTrait(model, "_offers");

export function explainTransfer({ source, target, strategy, bytes, reason }: Transfer): string {
  return `${source} → ${target}, ${strategy} of ${formatBytes(bytes)}: ${reason}`;
}

export function explainRefusals({ refusals }: Placed): string[] {
  return refusals.map(([backend, reason]) => `${backend} refused: ${reason}`);
}

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export function formatCompact(count: number): string {
  return COMPACT.format(count).replace("K", "k").replace("B", "G");
}
