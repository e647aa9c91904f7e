// `make widgets` writes this from armlab/ui/evaluation/view.py.
import type { Model } from "../shared/connection";
import type { Failure, LatestStill } from "../shared/messages";

export interface Bitmap {
  width: number;
  height: number;
  pixels: DataView;
}

export interface Mistake {
  name: string;
  expected: string;
  predicted: string;
  error: number;
  picture: Bitmap;
}

export interface Mistakes {
  truth: string;
  classes: string[];
  counts: number[][];
  worst: Mistake[];
}

export interface Opened {
  lab: string;
  case: number;
}

export interface Summary {
  samples: number;
  figures: [string, string][];
  notes: string[];
}

export interface Messages {
  state: {
    _failure: Failure | null;
    _kind: string;
    _latest_still: LatestStill | null;
    _mistakes: Mistakes;
    _opened: Opened | null;
    _script: string;
    _stale: boolean;
    _style: string;
    _summary: Summary;
  };
  requests: {
    dismiss_failure: { values: Record<string, never>; answer: null };
    open_case: { values: { index: number }; answer: null };
  };
  events: {
  };
}

export type EvaluationModel = Model<Messages>;
