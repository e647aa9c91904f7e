// `make widgets` writes this from armlab/ui/explorer/view.py.
import type { Model } from "../shared/connection";
import type { Parameter } from "../pipeline/messages";
import type { Failure, LatestStill } from "../shared/messages";
import type { Read, ShownStage } from "../trace/messages";

export interface Controls {
  values: Record<string, string | number | boolean | number[] | number[][] | null>;
  type: string;
  channels: number | null;
  source: "numbers" | "image" | "yours";
  pads_memory: boolean;
  kernels: string[];
  fault: string;
}

export interface Definition {
  name: string;
  about: string[];
  parameters: Parameter[];
  types: string[];
  sources: ("numbers" | "image" | "yours")[];
}

export interface Focus {
  output: number;
  point: [number, number, number];
}

export interface GridCell {
  point: [number, number, number];
  kind: "value" | "invalid" | "outside" | "memory";
  text: string;
  exact: string;
  shade: number;
  marked: boolean;
}

export interface Paddings {
  grid: Plane;
  memory: [number, number, number, number];
  operator: [number, number, number, number];
}

export interface Picture {
  name: string;
  width: number;
  height: number;
  pixels: DataView;
}

export interface Plane {
  label: string;
  rows: number[];
  columns: number[];
  cells: GridCell[][];
}

export interface Shown {
  inputs: ShownTensor[];
  outputs: ShownTensor[];
  focus: Focus;
  padding: Paddings | null;
  trace: Trace | null;
}

export interface ShownTensor {
  name: string;
  colour: string;
  summary: string;
  quantization: string | null;
  memory: string;
  lengths: [number, number, number];
  planes: Plane[];
}

export interface Trace {
  element: Read;
  worked: string | null;
  verdict: "same" | "order" | "differs" | "none";
  reason: string;
  stages: ShownStage[];
}

export interface Messages {
  state: {
    _controls: Controls | null;
    _definition: Definition | null;
    _failure: Failure | null;
    _kind: string;
    _latest_still: LatestStill | null;
    _microscope_id: string | null;
    _pictures: Picture[];
    _script: string;
    _shown: Shown | null;
    _stale: boolean;
    _style: string;
  };
  requests: {
    dismiss_failure: { values: Record<string, never>; answer: null };
    edit: { values: { name: string; point: [number, number, number]; text: string }; answer: null };
    focus: { values: { output: number; point: [number, number, number] }; answer: null };
    microscope: { values: { shown: boolean }; answer: null };
    operands: { values: { source: "numbers" | "image" | "yours"; type: string; channels: number | null }; answer: null };
    pad: { values: { padded: boolean }; answer: null };
    set: { values: { name: string; value: string | number | boolean | number[] | number[][] | null }; answer: null };
    turn: { values: { name: string; planes: number }; answer: null };
  };
  events: {
  };
}

export type ExplorerModel = Model<Messages>;
