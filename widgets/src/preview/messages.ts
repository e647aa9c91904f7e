// `make widgets` writes this from armlab/ui/preview/view.py.
import type { Model } from "../shared/connection";
import type { Failure, LatestStill } from "../shared/messages";

export interface Camera {
  zoom: number;
  x: number;
  y: number;
}

export interface ClassShare {
  label: string;
  share: number;
  colour: string | null;
}

export interface Frame {
  width: number;
  height: number;
  pixels: DataView;
  region: Region;
  numbers: string[][] | null;
}

export interface Mark {
  at: number[];
  points?: number[][];
  bones?: number[][];
  label?: string;
  colour?: string;
}

export interface Picture {
  description: string;
  quantization: string | null;
  raw: boolean;
  height: number;
  width: number;
  channels: string[];
  channel: string;
  range: [number, number];
  ramp: string[];
  histograms: number[][];
  valid: Region | null;
  overview: Frame;
  exact: boolean;
  tiles: Tiles | null;
  series: Series | null;
  ranking: RankedClass[] | null;
  marks: Mark[];
  legend: ClassShare[] | null;
  summary: string | null;
  name: string;
  alias: string;
  colour: string;
  detail: Frame | null;
  isGuess: boolean;
}

export interface RankedClass {
  number: number;
  label: string;
  score: number;
}

export interface Region {
  top: number;
  left: number;
  bottom: number;
  right: number;
}

export interface Series {
  length: number;
  lows: number[];
  highs: number[];
}

export interface Shown {
  picture: Picture | null;
  hint: string;
}

export interface Tiles {
  maps: number;
  columns: number;
  height: number;
  width: number;
}

export interface Messages {
  state: {
    _camera: Camera;
    _failure: Failure | null;
    _kind: string;
    _latest_still: LatestStill | null;
    _script: string;
    _selected: string | null;
    _shown: Shown;
    _stale: boolean;
    _style: string;
  };
  requests: {
    channel: { values: { channel: string }; answer: null };
    dismiss_failure: { values: Record<string, never>; answer: null };
    look: { values: { camera: Camera; width: number; height: number; density: number }; answer: null };
    pick: { values: { row: number; column: number }; answer: null };
    raw: { values: { raw: boolean }; answer: null };
    read: { values: { row: number; column: number }; answer: null };
    select: { values: { tensor: string | null }; answer: null };
  };
  events: {
    _reading: string;
  };
}

export type PreviewModel = Model<Messages>;
