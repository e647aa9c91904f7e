// `make widgets` writes this from armlab/ui/compare/view.py.
import type { Model } from "../shared/connection";
import type { Failure, LatestStill } from "../shared/messages";

export interface Layer {
  name: string;
  alias: string;
  other_name: string;
  colour: string;
  operator: string;
  shape: string;
  max: number | null;
  rms: number | null;
  relative: number | null;
  steps: number | null;
  diverges: boolean;
  own: number | null;
  clipped: number | null;
  effect: number | null;
  rank: number;
}

export interface Shown {
  layers: Layer[];
  samples: number;
  unmatched: number;
  is_partial: boolean;
  caveats: string[];
  can_follow: boolean;
  hint: string;
}

export interface Messages {
  state: {
    _failure: Failure | null;
    _kind: string;
    _latest_still: LatestStill | null;
    _script: string;
    _selected: string | null;
    _shown: Shown;
    _stale: boolean;
    _style: string;
  };
  requests: {
    dismiss_failure: { values: Record<string, never>; answer: null };
    follow: { values: { name: string }; answer: null };
    select: { values: { tensor: string | null }; answer: null };
  };
  events: {
  };
}

export type CompareModel = Model<Messages>;
