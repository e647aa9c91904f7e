// Turns the measured times into each chart's columns and ranges.
import { bytesOf } from "../shared/connection";
import { formatSeconds, shortName } from "../shared/format";
import type { Content } from "./bokeh";

export interface Step {
  node: string;
  kernel: string;
  tensor: string;
  values: string[];
  colour: string;
  bytes: number;
}

type SpanColumn = "step" | "thread" | "row_begin" | "row_end" | "start" | "end";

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

/** Times are in seconds. `spread` is the 10th, 50th and 90th percentile of a run. */
export interface Times<Column = Float32Array> {
  runs: number;
  dropped: number;
  /** The timeline's rows, which a span's `thread` counts. A thread's is named by its number. */
  lanes: string[];
  devices: DeviceTimes[];
  spread: [number, number, number];
  latency: Column;
  steps: Record<"low" | "median" | "high", Column>;
  spans: Record<SpanColumn, Column>;
}

const floats = (view: DataView) => new Float32Array(bytesOf(view));

function unpackAll<Key extends string>(columns: Record<Key, DataView>) {
  const entries = Object.entries<DataView>(columns).map(([key, view]) => [key, floats(view)]);
  return Object.fromEntries(entries) as Record<Key, Float32Array>;
}

export function unpack(times: Times<DataView>): Times {
  const { latency, steps, spans } = times;
  return { ...times, latency: floats(latency), steps: unpackAll(steps), spans: unpackAll(spans) };
}

const milliseconds = (seconds: Float32Array) => seconds.map((value) => value * 1e3);
const largest = (values: Float32Array) => values.reduce((a, b) => Math.max(a, b), 0);

/** An axis's end, which holds still while the data fits it well, so that the chart is calm. */
export class Limit {
  private end = 0;

  fit(needed: number): number {
    if (needed > this.end || needed < this.end * 0.55) this.end = needed * 1.1;
    return this.end || 1;
  }
}

function emphasis(steps: Step[], selected: string | null) {
  const chosen = steps.map((step) => selected !== null && step.values.includes(selected));
  const dims = chosen.includes(true);
  return { chosen, alpha: chosen.map((isChosen) => (dims && !isChosen ? 0.45 : 1)) };
}

const AXIS_HEIGHT = 40;
/** The wait at a run's end belongs to no step. */
const WAITING = "#8b929c";

export const SLOWEST_SHOWN = 14;

/** The indices of the slowest steps, slowest first. The chosen step is always among them. */
export function slowest({ steps: { median } }: Times, chosen: number): number[] {
  const order = [...median.keys()].sort((a, b) => (median[b] ?? 0) - (median[a] ?? 0));
  const first = order.slice(0, SLOWEST_SHOWN);
  return chosen < 0 || first.includes(chosen) ? first : [...first.slice(0, -1), chosen];
}

/** The times of some steps only. */
export function ofSteps(times: Times, rows: number[]): Times {
  const pick = (column: Float32Array) => Float32Array.from(rows, (row) => column[row] ?? 0);
  const { low, median, high } = times.steps;
  return { ...times, steps: { low: pick(low), median: pick(median), high: pick(high) } };
}

export function timeByStep(
  steps: Step[],
  times: Times,
  selected: string | null,
  limit: Limit,
  height: number,
): Content {
  const { chosen, alpha } = emphasis(steps, selected);
  const labels = Math.max(2, Math.floor((height - AXIS_HEIGHT) / 13));
  const high = milliseconds(times.steps.high);
  // A short plan keeps thin bars, at the top.
  const rows = Math.max(steps.length, (height - AXIS_HEIGHT) / 34);
  return {
    columns: {
      row: steps.map((_, index) => index),
      low: milliseconds(times.steps.low),
      median: milliseconds(times.steps.median),
      high,
      colour: steps.map((step) => step.colour),
      alpha,
      band: chosen.map((isChosen) => (isChosen ? 0.16 : 0)),
      // Crowded rows touch, and their whiskers give way to them.
      thickness: steps.map(() => (steps.length > 2 * labels ? 1 : 0.62)),
      whisker: chosen.map((isChosen) => (isChosen || steps.length <= 2 * labels ? 1 : 0.3)),
      label: steps.map(({ node, tensor }, index) => {
        const shared = [steps[index - 1]?.node, steps[index + 1]?.node].includes(node);
        return shortName(shared ? tensor : node, 22);
      }),
      text: Array.from(times.steps.median, (median, index) =>
        steps.length <= labels || chosen[index] ? formatSeconds(median) : "",
      ),
    },
    // One disturbed run must not flatten all bars, so a long whisker may run off the chart.
    x: [0, limit.fit(Math.min(largest(high), 3e3 * largest(times.steps.median)) * 1.15)],
    y: [rows - 0.5, -0.5],
    named: { rows: { desired_num_ticks: steps.length <= labels ? 2 * labels : labels >> 1 } },
  };
}

const laneName = (lane: string, index: number) =>
  lane === String(index) ? `thread ${lane}` : lane;

export function timeline(steps: Step[], times: Times, selected: string | null, limit: Limit) {
  const { alpha } = emphasis(steps, selected);
  const { step, thread, start, end } = times.spans;
  const last = largest(end);
  return {
    columns: {
      thread,
      start: milliseconds(start),
      end: milliseconds(end),
      colour: Array.from(step, (index) => steps[index]?.colour ?? WAITING),
      alpha: step.map((index) => alpha[index] ?? 1),
      // An outline would hide a thin span.
      edge: end.map((stop, index) => Number(stop - (start[index] ?? 0) > last / 100)),
    },
    x: [0, limit.fit(last * 1e3)],
    y: [times.lanes.length - 0.5, -0.5],
    named: {
      lanes: {
        data: { label: times.devices.length > 0 ? times.lanes.map(laneName) : times.lanes },
      },
      "lane axis": { axis_label: times.devices.length > 0 ? null : "thread" },
      rows: { desired_num_ticks: times.devices.length > 0 ? 2 * times.lanes.length : 6 },
    },
  } satisfies Content;
}

export function firstKeptRun(times: Times): number {
  return times.runs - times.latency.length + 1;
}

export function latency(times: Times, limit: Limit): Content {
  const first = firstKeptRun(times);
  const time = milliseconds(times.latency);
  return {
    columns: { run: Array.from(time, (_, index) => first + index), time },
    x: [first, Math.max(times.runs, first + 1)],
    y: [0, limit.fit(largest(time))],
    named: { median: { location: times.spread[1] * 1e3 } },
  };
}
