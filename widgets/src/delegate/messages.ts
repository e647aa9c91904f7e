// `make widgets` writes this from armlab/ui/delegate/view.py.
import type { Model } from "../shared/connection";
import type { Failure, LatestStill } from "../shared/messages";

export interface Call {
  owner: string;
  name: string;
  subject: string;
  seconds: number;
}

export interface Member {
  name: string;
  value: string;
  colour: string;
}

export interface Refusal {
  backend: string;
  reason: string;
  nodes: Member[];
}

export interface Shown {
  stretches: Stretch[];
  refusals: Refusal[];
  callbacks: Call[];
}

export interface Stretch {
  kind: "partition" | "own" | "upload" | "download";
  backend: string;
  nodes: Member[];
  bytes: number;
  seconds: number;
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
    dismiss_failure: { values: Record<string, never>; answer: null };
    select: { values: { tensor: string | null }; answer: null };
  };
  events: {
  };
}

export type DelegateModel = Model<Messages>;
