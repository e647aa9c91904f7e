// `make widgets` writes this from armlab/ui/code/view.py.
import type { Model } from "../shared/connection";
import type { Failure, LatestStill } from "../shared/messages";

export interface Kernel {
  step: number;
  name: string;
  backend: string;
  remark: string;
  files: string[];
  listing: Listing | null;
}

export interface Listing {
  name: string;
  text: string;
  line: number;
  language: "c" | "python";
}

export interface Script {
  text: string;
  bytes: number;
  abridged: boolean;
}

export interface StepName {
  node: string;
  colour: string;
}

export interface Messages {
  state: {
    _failure: Failure | null;
    _kernel: Kernel | null;
    _kind: string;
    _latest_still: LatestStill | null;
    _script: string;
    _script_shown: Script;
    _selected: string | null;
    _stale: boolean;
    _steps: StepName[];
    _style: string;
  };
  requests: {
    dismiss_failure: { values: Record<string, never>; answer: null };
    listing: { values: { index: number }; answer: null };
    python: { values: Record<string, never>; answer: string };
    select: { values: { tensor: string | null }; answer: null };
    step: { values: { index: number }; answer: null };
  };
  events: {
  };
}

export type CodeModel = Model<Messages>;
