// `make widgets` writes this from armlab/ui/memory/view.py.
import type { Model } from "../shared/connection";
import type { Picture } from "../bytes/messages";
import type { Failure, LatestStill } from "../shared/messages";

export interface Arena {
  planner: string;
  offsets: number[];
  bytes: number;
  optimal: boolean;
  memory: string;
  device: string;
  target: string;
  blocks: [number, number, number][];
  names: string[];
  aliases: Record<string, string>;
  colours: string[];
  peak: number;
  peak_step: number | null;
  occupants: Occupant[];
  steps: ArenaStep[] | null;
  streams: [number, number][];
  stops: number[];
  address: number | null;
}

export interface ArenaStep {
  node: string;
  kernel: string;
}

export interface Breaker {
  name: string;
  size: number;
  memory: string | null;
  block: number | null;
}

export interface Budget {
  text: string;
  needs: string;
  setting: string;
  caveat: string;
  is_export: boolean;
  parts: [string, number][];
  verdict: Verdict | null;
  remedies: Remedy[] | null;
  can_apply: boolean;
}

export interface Column {
  name: string;
  values: string[];
  colour: string;
  summary: string;
  writers: number[];
  height: number;
  bytes: number;
  ring: RingSize | null;
  turns: number[];
  picture: Picture;
}

export interface FailedPacking {
  planner: string;
  error: string;
}

export interface HandleEvent {
  sequence: number;
  time_ns: number;
  kind: string;
  tensor: string;
  colour: string;
  address: number;
  nbytes: number;
  backend: string;
  detail: string;
}

export interface Moment {
  position: number;
  rings: Turn | null;
  pictures: Picture[];
  crossings: HandleEvent[] | null;
}

export interface Occupant {
  name: string;
  colour: string;
  kind: string;
  storage: string;
  start: number;
  end: number;
  offset: number;
  stop: number;
  size: number;
  drawn_at: number;
  summary: string;
  sharing: "" | "in place" | "alias" | "part" | "interleaved";
  reason: string;
  state: "" | "kept" | "next";
  ring: string;
  writes: boolean;
  values: string[];
  overwrites: number[];
}

export interface Packing {
  planner: string;
  offsets: number[];
  bytes: number;
  optimal: boolean;
}

export interface Remedy {
  text: string;
  threads: number;
  optimize: "speed" | "memory";
  model_alone: boolean;
  working_bytes: number;
  fits: boolean;
}

export interface RingSize {
  rows: number;
  lanes: number;
  bytes: number;
}

export interface Rivals {
  alignment: number;
  layouts: (Packing | FailedPacking)[];
}

export interface Slots {
  rows: number[];
  picture: Picture;
}

export interface Stream {
  index: number;
  turns: number;
  columns: Column[];
}

export interface Turn {
  turn: number;
  last: [number, number, number, number] | null;
  slots: (Slots | null)[];
}

export interface Verdict {
  outcome: "fits" | "over" | "unknown";
  budget: number;
  spare: number;
  summary: string;
  reason: string;
  breakers: Breaker[];
}

export interface Messages {
  state: {
    _arena: Arena | null;
    _budget: Budget;
    _bytes_id: string;
    _device_arenas: Arena[];
    _events: HandleEvent[];
    _failure: Failure | null;
    _kind: string;
    _latest_still: LatestStill | null;
    _moment: Moment;
    _notice: string;
    _polls: boolean;
    _rivals: Rivals | null;
    _script: string;
    _selected: string | null;
    _stale: boolean;
    _stream: Stream | null;
    _style: string;
    _tab: "Arena" | "Rings" | "Planners" | "Events";
  };
  requests: {
    budget: { values: { text: string }; answer: string };
    dismiss_failure: { values: Record<string, never>; answer: null };
    remedy: { values: { text: string }; answer: null };
    seek: { values: { position: number }; answer: null };
    select: { values: { tensor: string | null }; answer: null };
    tab: { values: { tab: "Arena" | "Rings" | "Planners" | "Events" }; answer: null };
    turn: { values: { turn: number }; answer: null };
    visible: { values: { copy: string; visible: boolean }; answer: null };
  };
  events: {
  };
}

export type MemoryModel = Model<Messages>;
