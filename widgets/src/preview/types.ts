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

export interface Picture {
  name: string;
  colour: string;
  description: string;
  height: number;
  width: number;
  /** The ways to look at its channels, and the chosen one. */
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
