// `make widgets` writes this from armlab/ui/footprint/view.py.
import type { Model } from "../shared/connection";
import type { Failure, LatestStill } from "../shared/messages";

export interface Bar {
  title: string;
  bytes: number;
  text: string;
  size: number | null;
  outcome: "fits" | "over" | "unknown";
  verdict: string;
  segments: Segment[];
}

export interface PlanPoint {
  ram: number;
  slowdown: number;
  is_chosen: boolean;
}

export interface PlanSeries {
  title: string;
  colour: string;
  points: PlanPoint[];
}

export interface Segment {
  name: string;
  kind: string;
  bytes: number;
  basis: "exact" | "allowance" | "estimate";
  colour: string;
  about: string;
  shares: Share[];
}

export interface Share {
  name: string;
  tensor: string;
  bytes: number;
}

export interface TargetFootprint {
  target: string;
  setting: string;
  bars: Bar[];
  note: string;
}

export interface Tradeoff {
  series: PlanSeries[];
  size: number | null;
  peak: string;
}

export interface Messages {
  state: {
    _failure: Failure | null;
    _footprints: TargetFootprint[] | null;
    _kind: string;
    _latest_still: LatestStill | null;
    _offered: string[];
    _script: string;
    _selected: string | null;
    _stale: boolean;
    _style: string;
    _tradeoff: Tradeoff | null;
  };
  requests: {
    beside: { values: { target: string; shown: boolean }; answer: null };
    dismiss_failure: { values: Record<string, never>; answer: null };
    select: { values: { tensor: string | null }; answer: null };
  };
  events: {
  };
}

export type FootprintModel = Model<Messages>;
