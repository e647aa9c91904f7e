// `make widgets` writes this from armlab/ui/trace/view.py.
import type { Model } from "../shared/connection";
import type { Failure, LatestStill } from "../shared/messages";

export interface OtherValue {
  title: string;
  real: string;
}

export interface Read {
  name: string;
  index: number[];
  value: string;
  colour?: string;
  real?: string | null;
  bytes?: string;
  offset?: number;
  offset_sum?: string;
  address?: string;
}

export interface ReadRow {
  reads: Read[];
  working: string;
}

export interface Shown {
  trail: Read[];
  operator: string | null;
  ports: [string, string][];
  other: OtherValue | null;
  stages: ShownStage[];
  worked: string | null;
  remark: string;
}

export interface ShownStage {
  title: string;
  result: string;
  others: number;
  rows: ReadRow[];
  more_rows: number;
  lines: [string, string][];
}

export interface Messages {
  state: {
    _failure: Failure | null;
    _kind: string;
    _latest_still: LatestStill | null;
    _script: string;
    _selected: string | null;
    _shown: Shown | null;
    _stale: boolean;
    _style: string;
  };
  requests: {
    back: { values: { length: number }; answer: null };
    bytes: { values: Record<string, never>; answer: null };
    dismiss_failure: { values: Record<string, never>; answer: null };
    follow: { values: { name: string; index: number[] }; answer: null };
    select: { values: { tensor: string | null }; answer: null };
  };
  events: {
  };
}

export type TraceModel = Model<Messages>;
