import type { Bitmap } from "../shared/bitmap";

/** Rows [top, bottom) and columns [left, right) of a tensor. */
export interface Region {
  top: number;
  left: number;
  bottom: number;
  right: number;
}

export interface Frame extends Bitmap {
  region: Region;
  /** Each element's values, row by row, once they are large enough to read. */
  numbers: string[][] | null;
}

/** Feature maps of `height` by `width` elements, side by side. */
export interface Tiles {
  maps: number;
  columns: number;
  height: number;
  width: number;
}

/** A vector of `length` elements, as the least and the greatest of each stretch. */
export interface Series {
  length: number;
  lows: number[];
  highs: number[];
}

export interface Ranked {
  index: number;
  label: string;
  score: number;
}

/** A point's x and y, or two of them: a box's corners or an arrow's ends. */
export interface Mark {
  at: number[];
  label?: string;
  colour?: string;
}

export interface Picture {
  name: string;
  colour: string;
  description: string;
  /** How a quantised tensor's real values follow from its raw ones, and which are shown. */
  quantization: string | null;
  raw: boolean;
  tiles: Tiles | null;
  series: Series | null;
  ranking: Ranked[] | null;
  marks: Mark[];
  legend: { label: string; share: number; colour: string | null }[] | null;
  /** What is drawn over the image, if the picture is not of the tensor itself. */
  summary: string | null;
  height: number;
  width: number;
  /** The ways to look at it, and the chosen one. */
  channels: string[];
  channel: string;
  /** The values at the two ends of `ramp`. */
  range: [number, number];
  ramp: string[];
  histograms: number[][];
  valid: Region | null;
  overview: Frame;
  detail: Frame | null;
  /** False for the quick frames that follow a moving slider. */
  exact: boolean;
}
