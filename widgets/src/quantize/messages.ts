// `make widgets` writes this from armlab/ui/quantize/view.py.
import type { Model } from "../shared/connection";
import type { Mistakes } from "../evaluation/messages";
import type { Outcome } from "../pipeline/messages";
import type { Failure, LatestStill } from "../shared/messages";

export interface Chosen {
  samples: string;
  keep_float: string[];
  file_name: string;
}

export interface OnTarget {
  title: string;
  rows: Row[];
  problem: string;
}

export interface QuantizedLayer {
  name: string;
  colour: string;
  operator: string;
  is_float: boolean;
  has_weights: boolean;
  rank: number;
  own: number | null;
  clipped: number | null;
  effect: number | null;
  diverges: boolean;
}

export interface Result {
  split: string;
  quality: Row[];
  layers: QuantizedLayer[];
  mistakes: Mistakes;
  notes: string[];
}

export interface Row {
  label: string;
  before: string;
  after: string;
  change: string;
  trend: "better" | "worse" | "same";
  explanation: string;
}

export interface SampleFile {
  path: string;
  size: number;
}

export interface Messages {
  state: {
    _chosen: Chosen;
    _costs: OnTarget | null;
    _doing: string;
    _failure: Failure | null;
    _hint: string;
    _is_current: boolean;
    _kind: string;
    _latest_still: LatestStill | null;
    _result: Result | null;
    _script: string;
    _selected: string | null;
    _stale: boolean;
    _style: string;
  };
  requests: {
    dismiss_failure: { values: Record<string, never>; answer: null };
    download: { values: { path: string; key: number }; answer: Outcome };
    folders: { values: Record<string, never>; answer: string[] };
    keep: { values: { layer: string; is_kept: boolean }; answer: null };
    open_case: { values: { index: number }; answer: null };
    open_model: { values: Record<string, never>; answer: null };
    save: { values: { path: string; replace: boolean }; answer: Outcome };
    select: { values: { tensor: string | null }; answer: null };
    start_upload: { values: { key: number; files: SampleFile[] }; answer: boolean };
    upload: { values: { key: number; indices: number[] }; answer: boolean };
    use_beside: { values: { path: string }; answer: null };
    use_folder: { values: { path: string }; answer: null };
    use_upload: { values: { key: number }; answer: null };
  };
  events: {
    _download: number;
  };
}

export type QuantizeModel = Model<Messages>;
