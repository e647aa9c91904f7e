// Where the deployed plan runs each node, from armlab/ui/editing/placing.py.
import type { Model } from "../shared/connection";
import { formatBytes } from "../shared/format";
import { useTrait } from "../shared/hooks";

export interface Placed {
  name: string;
  /** The step that does its work, if it has none of its own. */
  foldedInto: number | null;
  backends: string[];
  refusals: [backend: string, reason: string][];
}

export interface Transfer {
  tensor: string;
  source: string;
  target: string;
  strategy: "direct" | "export" | "copy";
  reason: string;
  bytes: number;
  nodes: (string | null)[];
  wires: [value: string, reader: string][];
}

export interface Placement {
  nodes: Placed[];
  transfers: Transfer[];
}

/** A back end of armlab's own, and why it has no device, if it has none. */
export interface Offer {
  name: string;
  detail: string;
  missing: string | null;
}

export const usePlacement = (model: Model) => useTrait<Placement>(model, "_placement");

/** Empty where nothing is deployed, as in a Pipeline view on its own. */
export const useOffers = (model: Model) => useTrait<Offer[]>(model, "_offers");

export function explainTransfer({ source, target, strategy, bytes, reason }: Transfer): string {
  return `${source} → ${target}, ${strategy} of ${formatBytes(bytes)}: ${reason}`;
}

export function explainRefusals({ refusals }: Placed): string[] {
  return refusals.map(([backend, reason]) => `${backend} refused: ${reason}`);
}
