// What Python says about a plan's runs: `_steps` and `_times` in armlab/ui/profile/view.py.
import { bytesOf } from "../shared/connection";

export interface Step {
  node: string;
  kernel: string;
  backend: string;
  /** Such as the nodes that are folded into it. */
  reason: string;
  tensor: string;
  values: string[];
  colour: string;
  bytes: number;
}

/** Seconds: `build` and `constants` once, as the plan was compiled; the others in the last run. */
export interface DeviceTimes {
  backend: string;
  name: string;
  timestamps: boolean;
  build: number;
  constants: number;
  transfer: number;
  kernel: number;
}

type Columns<Name extends string> = Record<Name, Float32Array>;

export type Spread = Columns<"low" | "median" | "high">;
export type Point = [x: number, y: number];

/** `RoofChart` in armlab/reports/roofs.py. */
export interface Roof {
  unit: string;
  across: string;
  x: Point;
  y: Point;
  dots: Columns<"step" | "x" | "y" | "roof">;
  lines: Point[][];
  legend: string;
}

/** Each group has the steps of some nodes. `before` is the pinned plan's time for those, or 0. */
export interface Pinned {
  setting: string;
  workingBytes: number;
  median: number;
  groups: number[][];
  before: Float32Array;
  now: Spread;
}

/** Times are in seconds. `spread` is the 10th, 50th and 90th percentile of a run. */
export interface Times {
  runs: number;
  dropped: number;
  /** The timeline's rows, which a span's `thread` counts. A thread's is named by its number. */
  lanes: string[];
  devices: DeviceTimes[];
  spread: [number, number, number];
  latency: Float32Array;
  steps: Spread;
  /** A step with no roof has a share of 0. */
  rates: Columns<"gmacs" | "gbs" | "share" | "peak_gmacs" | "peak_gbs" | "by_memory">;
  roofs: Roof[];
  pinned: Pinned | null;
  spans: Columns<"step" | "thread" | "row_begin" | "row_end" | "start" | "end">;
}

/** Every binary buffer in it holds floats. */
export function unpack(value: unknown): unknown {
  if (value instanceof DataView) return new Float32Array(bytesOf(value));
  if (Array.isArray(value)) return value.map(unpack);
  if (value === null || typeof value !== "object") return value;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, unpack(each)]));
}

export const largest = (values: Iterable<number>) =>
  [...values].reduce((a, b) => Math.max(a, b), 0);

export function isChosen(step: Step | undefined, selected: string | null): boolean {
  return step?.values.some((value) => value === selected) ?? false;
}

/** Of some steps, the one that takes longest. */
export function slowestOf(times: Times, steps: Iterable<number>): number {
  const seconds = (step: number) => times.steps.median[step] ?? -1;
  return [...steps].reduce((a, b) => (seconds(b) > seconds(a) ? b : a), -1);
}

export function boundOf({ rates }: Times, step: number): "arithmetic" | "memory" | undefined {
  if (!rates.share[step]) return undefined;
  return rates.by_memory[step] ? "memory" : "arithmetic";
}

export const BOUND_SIGNS = { arithmetic: "●", memory: "◆" };

/** A bar of the chart: one step or, against pinned runs, the steps of a node. */
export interface Bar {
  steps: number[];
  low: number;
  median: number;
  high: number;
  before: number;
}

export function barsOf({ steps, pinned }: Times): Bar[] {
  const { low, median, high } = pinned?.now ?? steps;
  return Array.from(median, (seconds, index) => ({
    steps: pinned?.groups[index] ?? [index],
    low: low[index] ?? 0,
    median: seconds,
    high: high[index] ?? 0,
    before: pinned?.before[index] ?? 0,
  }));
}
