// `make widgets` writes this from armlab/ui/shared/view.py.
import type { Model } from "../shared/connection";

export interface Failure {
  text: string;
  outdates: boolean;
}

export interface LatestStill {
  id: string;
  png: string;
  width: number;
}

export interface Messages {
  state: {
    _failure: Failure | null;
    _kind: string;
    _latest_still: LatestStill | null;
    _script: string;
    _stale: boolean;
    _style: string;
  };
  requests: {
    dismiss_failure: { values: Record<string, never>; answer: null };
  };
  events: {
  };
}

export type SharedModel = Model<Messages>;
