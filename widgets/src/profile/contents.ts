// The columns and ranges of the charts of time.

import { formatSeconds, formatValue } from "../shared/format";
import type { Size } from "../shared/hooks";
import { shortener } from "../shared/names";
import type { Content } from "./bokeh";
import {
  type Bar,
  BOUND_SIGNS,
  boundOf,
  isChosen,
  largest,
  type Step,
  slowestOf,
  type Times,
} from "./times";

const milliseconds = (seconds: Float32Array) => seconds.map((value) => value * 1e3);

/** An axis's end, which holds still while the data fits it well, so that the chart is calm. */
export class Limit {
  private end = 0;

  fit(needed: number): number {
    if (needed > this.end || needed < this.end * 0.55) this.end = needed * 1.1;
    return this.end || 1;
  }
}

const dimmed = (chosen: boolean[]) => {
  const dims = chosen.includes(true);
  return chosen.map((isChosen) => (dims && !isChosen ? 0.75 : 1));
};

const AXIS_HEIGHT = 36;
/** The wait at a run's end belongs to no step. */
const WAITING = "#8b929c";

/** Of more bars than this, the chart starts with a few. */
export const MOST_BARS = 13;
const FEW_BARS = 10;

/** All bars, or the few slowest or most changed. The chosen step's is always among them. */
export function ordered(bars: Bar[], order: string, chosen: number): Bar[] {
  if (order === "all") return bars;
  const weight = ({ median, before }: Bar) =>
    order === "changed" ? Math.abs(median - before) : Math.max(median, before);
  const first = bars.toSorted((a, b) => weight(b) - weight(a)).slice(0, FEW_BARS);
  const own = bars.find(({ steps }) => steps.includes(chosen));
  return !own || first.includes(own) ? first : [...first.slice(0, -1), own];
}

function labelsOf(steps: Step[], bars: Bar[], most: number): string[] {
  const short = shortener(
    steps.map(({ node }) => node),
    most,
  );
  const nodes = bars.map((bar) => [...new Set(bar.steps.map((step) => steps[step]?.node ?? ""))]);
  return nodes.map(([node = "", ...others], index) => {
    const shared = [nodes[index - 1]?.[0], nodes[index + 1]?.[0]].includes(node);
    const name = shared ? (steps[bars[index]?.steps[0] ?? -1]?.tensor ?? node) : node;
    return short(name) + (others.length > 0 ? ` +${others.length}` : "");
  });
}

function captionOf(times: Times, { steps, median, before }: Bar): string {
  const bound = boundOf(times, slowestOf(times, steps));
  const change = Math.round(100 * (median / before - 1));
  const near = `${change < 0 ? "−" : "+"}${Math.abs(change)}%`;
  const against = change < 100 ? near : `×${formatValue(median / before, 2)}`;
  const remark = before && median ? against : bound ? BOUND_SIGNS[bound] : "";
  return `${formatSeconds(median)} ${remark}`;
}

export function timeByStep(
  steps: Step[],
  times: Times,
  bars: Bar[],
  selected: string | null,
  limit: Limit,
  { width, height }: Size,
): Content {
  const chosen = bars.map((bar) => bar.steps.some((step) => isChosen(steps[step], selected)));
  const labels = Math.max(2, Math.floor((height - AXIS_HEIGHT) / 11));
  const isCrowded = bars.length > 2 * labels;
  const isPaired = times.pairing !== null;
  const column = (key: Exclude<keyof Bar, "steps">) => bars.map((bar) => bar[key] * 1e3);
  const longest = largest([...column("median"), ...column("before")]);
  // One disturbed run must not flatten all bars, so a long whisker is cut short.
  const high = column("high").map((each) => Math.min(each, 1.5 * longest));
  const reach = column("before").map((before, index) => Math.max(before, high[index] ?? 0));
  // A short plan keeps thin bars, at the top.
  const rows = Math.max(bars.length, (height - AXIS_HEIGHT) / 34);
  return {
    columns: {
      row: bars.map((_, index) => index),
      level: bars.map((_, index) => index - (isPaired ? 0.14 : 0)),
      pinned_level: bars.map((_, index) => index + 0.26),
      low: column("low"),
      median: column("median"),
      high,
      pinned: column("before"),
      reach,
      colour: bars.map((bar) => steps[slowestOf(times, bar.steps)]?.colour ?? WAITING),
      alpha: dimmed(chosen),
      band: chosen.map((isChosen) => (isChosen ? 0.16 : 0)),
      // Crowded rows touch, and their whiskers give way to them.
      thickness: bars.map(() => (isPaired ? 0.5 : isCrowded ? 1 : 0.62)),
      whisker: chosen.map((isChosen) => (isChosen || !isCrowded ? 1 : 0.3)),
      label: labelsOf(steps, bars, width < 400 ? 18 : 26),
      text: bars.map((bar, index) =>
        bars.length <= labels || chosen[index] ? captionOf(times, bar) : "",
      ),
    },
    x: [0, limit.fit(largest(reach) * (width < 400 ? 1.7 : 1.25))],
    y: [rows - 0.5, -0.5],
    named: { rows: { desired_num_ticks: bars.length <= labels ? 2 * labels : labels >> 1 } },
  };
}

const laneName = (lane: string, index: number) =>
  lane === String(index) ? `thread ${lane}` : lane;

export function timeline(steps: Step[], times: Times, selected: string | null, limit: Limit) {
  const alpha = dimmed(steps.map((step) => isChosen(step, selected)));
  const { step, thread, start, end } = times.spans;
  const last = largest(end);
  const isMixed = times.lanes.some((lane, index) => lane !== String(index));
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
    y: [Math.max(1, times.lanes.length) - 0.5, -0.5],
    named: {
      lanes: {
        data: { label: isMixed ? times.lanes.map(laneName) : times.lanes },
      },
      "lane axis": { axis_label: isMixed ? null : "thread" },
      rows: { desired_num_ticks: isMixed ? 2 * times.lanes.length : 6 },
    },
  } satisfies Content;
}

export function firstKeptRun(times: Times): number {
  return times.runs - times.latency.length + 1;
}

export function latency(times: Times, limit: Limit): Content {
  const first = firstKeptRun(times);
  const time = milliseconds(times.latency);
  const before = times.pinned && times.pairing ? times.pinned.median * 1e3 : 0;
  return {
    columns: { run: Array.from(time, (_, index) => first + index), time },
    x: [first, Math.max(times.runs, first + 1)],
    y: [0, limit.fit(largest([...time, before]))],
    named: {
      median: { location: times.spread[1] * 1e3 },
      "pinned median": { location: before, visible: before > 0 },
    },
  };
}
