// `make widgets` writes this from armlab/ui/bytes/view.py.
import type { Model } from "../shared/connection";
import type { Failure, LatestStill } from "../shared/messages";

export interface Frame {
  row_axis: number | null;
  column_axis: number | null;
  index: number[];
  rows: number;
  columns: number;
  start: number;
  line: number;
  lines: number;
  notation: "raw" | "real" | "hex";
  cells: DataView | null;
  buffer: DataView | null;
}

export interface Move {
  row_axis?: number;
  column_axis?: number;
  index?: number[];
  rows?: number;
  columns?: number;
  start?: number;
  line?: number;
  lines?: number;
  notation?: "raw" | "real" | "hex";
}

export interface Picture {
  pixels: DataView;
  columns: number;
}

export interface Placed {
  name: string;
  colour: string;
  first: number;
  shape: number[];
  strides: number[];
  itemsize: number;
  padded: [number, number][];
}

export interface Quantization {
  scale: number[];
  zero_point: number[];
  axis: number | null;
}

export interface ShownTensor {
  name: string;
  colour: string;
  first: number;
  shape: number[];
  strides: number[];
  itemsize: number;
  padded: [number, number][];
  dtype: string;
  summary: string;
  axes: string[];
  valid: [number, number][];
  extent: [number, number][];
  quantization: Quantization | null;
  parent: Placed | null;
  children: Placed[];
  state: string;
  advice: string;
  address: number | null;
  buffer_bytes: number;
}

export interface Messages {
  state: {
    _alias: string;
    _failure: Failure | null;
    _frame: Frame | null;
    _kind: string;
    _latest_still: LatestStill | null;
    _mark: number[] | null;
    _note: string;
    _picture: Picture | null;
    _polls: boolean;
    _script: string;
    _stale: boolean;
    _style: string;
    _tensor: ShownTensor | null;
  };
  requests: {
    dismiss_failure: { values: Record<string, never>; answer: null };
    move: { values: Move; answer: null };
    visible: { values: { copy: string; visible: boolean }; answer: null };
  };
  events: {
  };
}

export type BytesModel = Model<Messages>;
