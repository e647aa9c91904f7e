import type { Model } from "../shared/connection";
import { useTrait } from "../shared/hooks";

/** What a node's steps cost in the deployed plan. */
export interface Costs {
  multiplyAdds: number;
  parameters: number;
  bytesRead: number;
  bytesWritten: number;
}

export function useCosts(model: Model): [string, Costs][] {
  return useTrait(model, "_node_costs");
}

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export function formatCompact(count: number): string {
  return COMPACT.format(count).replace("K", "k").replace("B", "G");
}
