import "./profile.css";
import { type KeyboardEvent, useCallback, useMemo, useState } from "react";
import { type Model, send } from "../shared/connection";
import { Empty, Segments, Swatch } from "../shared/controls";
import { formatBytes, formatSeconds, shortName } from "../shared/format";
import { useTrait } from "../shared/hooks";
import { clamp, Figure, formatCount, plural, Readout } from "../shared/instrument";
import { usePolling } from "../shared/polling";
import { ChartPanel, type Charts, type Point } from "./ChartPanel";
import type { DeviceTimes, Limit, Step, Times } from "./contents";
import * as contents from "./contents";

export function ProfileView({ model }: { model: Model }) {
  const charts = useTrait<Charts | null>(model, "_charts");
  const steps = useTrait<Step[]>(model, "_steps");
  const packed = useTrait<Times<DataView> | null>(model, "_times");
  const times = useMemo(() => packed && contents.unpack(packed), [packed]);
  return (
    <div className="al-instrument al-profile" ref={usePolling(model)}>
      {charts && times ? (
        <Measured model={model} charts={charts} steps={steps} times={times} />
      ) : (
        <Empty>
          {steps.length > 0
            ? "Waiting for the first runs and their charts…"
            : "No runs yet. Press Run or Live in the Lab, or call view.add(plan.profile(image))."}
        </Empty>
      )}
    </div>
  );
}

type Hover = { chart: "steps" | "timeline" | "latency"; point: Point } | null;

function spanAt({ spans }: Times, [time, thread]: Point): number {
  return spans.start.findIndex(
    (start, index) =>
      spans.thread[index] === Math.round(thread) &&
      start <= time / 1e3 &&
      time / 1e3 <= (spans.end[index] ?? 0),
  );
}

interface Props {
  model: Model;
  charts: Charts;
  steps: Step[];
  times: Times;
}

function Measured({ model, charts, steps, times }: Props) {
  const selected = useTrait<string | null>(model, "_selected");
  const [hover, setHover] = useState<Hover>(null);
  const chosen = steps.findIndex((step) => selected !== null && step.values.includes(selected));
  const [order, setOrder] = useState("slowest");
  const isLong = steps.length > 1.5 * contents.SLOWEST_SHOWN;
  // The step on each row of the chart.
  const rows = useMemo(
    () => (isLong && order === "slowest" ? contents.slowest(times, chosen) : [...steps.keys()]),
    [isLong, order, times, chosen, steps],
  );
  const select = (index = -1) => send(model, "select", { tensor: steps[index]?.tensor ?? null });

  function onKeyDown(event: KeyboardEvent) {
    const move = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (move) select(rows[clamp(rows.indexOf(chosen) + move, 0, rows.length - 1)]);
    else if (event.key === "Escape") select();
    else return;
    event.preventDefault();
  }

  const byStep = useCallback(
    (limit: Limit, height: number) => {
      const shown = rows.flatMap((row) => steps[row] ?? []);
      return contents.timeByStep(shown, contents.ofSteps(times, rows), selected, limit, height);
    },
    [steps, times, selected, rows],
  );
  const byThread = useCallback(
    (limit: Limit) => contents.timeline(steps, times, selected, limit),
    [steps, times, selected],
  );
  const byRun = useCallback((limit: Limit) => contents.latency(times, limit), [times]);
  const panel = (chart: NonNullable<Hover>["chart"]) => ({
    model,
    charts,
    name: chart,
    onHover: (point: Point | null) => setHover(point && { chart, point }),
  });

  const [low, median, high] = times.spread;
  return (
    <>
      <div className="al-bar">
        {isLong && (
          <Segments
            label="Steps to chart"
            value={order}
            options={["slowest", "all"]}
            text={(each) => (each === "all" ? `all ${formatCount(steps.length)} steps` : each)}
            onChange={setOrder}
          />
        )}
        <Figure label="median">{formatSeconds(median)}</Figure>
        <Figure label="10th to 90th percentile">
          {formatSeconds(low)} – {formatSeconds(high)}
        </Figure>
        <span className="al-spacer" />
        {times.dropped > 0 && (
          <span className="al-warning">{plural(times.dropped, "trace event")} dropped</span>
        )}
        <Figure label="runs">{formatCount(times.runs)}</Figure>
      </div>
      {times.devices.map((device) => (
        <Device key={device.backend} {...device} />
      ))}
      <div className="al-charts">
        <ChartPanel
          {...panel("steps")}
          title="Time by step"
          note={`median and spread of ${plural(times.latency.length, "run")}`}
          content={byStep}
          onClick={([, row]) => select(rows[Math.round(row)])}
          onKeyDown={onKeyDown}
        />
        <ChartPanel
          {...panel("timeline")}
          title="Timeline"
          note="the last run"
          content={byThread}
          onClick={(point) => select(times.spans.step[spanAt(times, point)])}
        />
        <ChartPanel {...panel("latency")} title="Latency" note="each run" content={byRun} />
      </div>
      <Readout>
        {describeHover(steps, rows, times, hover) ?? describeStep(steps, times, chosen) ?? (
          <span className="al-muted">
            Point at a bar for its kernel and bandwidth. Click it to select its tensor.
          </span>
        )}
      </Readout>
    </>
  );
}

function Device({ backend, name, timestamps, build, constants, transfer, kernel }: DeviceTimes) {
  const clock = timestamps ? "the driver's timestamps" : "the host's clock";
  return (
    <section className="al-device" aria-label={`Times of ${backend}`}>
      <span className="al-backend" data-backend={backend}>
        {backend}
      </span>
      <Figure label="kernels">{formatSeconds(kernel)}</Figure>
      <Figure label="transfers">{formatSeconds(transfer)}</Figure>
      <Figure label="building, once">{build > 0 ? formatSeconds(build) : "already built"}</Figure>
      {constants > 0 && <Figure label="constants, once">{formatSeconds(constants)}</Figure>}
      <span className="al-muted al-ellipsis" title={name}>
        the last run, by {clock}, on {name}
      </span>
    </section>
  );
}

function describeHover(steps: Step[], rows: number[], times: Times, hover: Hover) {
  if (!hover) return null;
  const [x, y] = hover.point;
  if (hover.chart === "steps") return describeStep(steps, times, rows[Math.round(y)] ?? -1);
  if (hover.chart === "timeline") return describeSpan(steps, times, spanAt(times, hover.point));
  const seconds = times.latency[Math.round(x) - contents.firstKeptRun(times)];
  if (seconds === undefined) return null;
  return <Figure label={`run ${formatCount(Math.round(x))}`}>{formatSeconds(seconds)}</Figure>;
}

function StepName({ step }: { step: Step }) {
  return (
    <>
      <Swatch colour={step.colour} />
      <b>{shortName(step.node)}</b>
      <span className="al-mono">{step.kernel}</span>
    </>
  );
}

function describeStep(steps: Step[], times: Times, index: number) {
  const step = steps[index];
  if (!step) return null;
  const [low = 0, median = 0, high = 0] = (["low", "median", "high"] as const).map(
    (column) => times.steps[column][index],
  );
  const total = times.steps.median.reduce((sum, seconds) => sum + seconds, 0);
  return (
    <>
      <StepName step={step} />
      <Figure label="median">{formatSeconds(median)}</Figure>
      <Figure label="spread">
        {formatSeconds(low)} – {formatSeconds(high)}
      </Figure>
      {median > 0 && (
        <>
          <Figure label="share">{((100 * median) / total).toFixed(1)}%</Figure>
          <Figure label={`moves ${formatBytes(step.bytes)} at`}>
            {Number((step.bytes / median / 1e9).toPrecision(3))} GB/s
          </Figure>
        </>
      )}
    </>
  );
}

function describeSpan(steps: Step[], { spans, lanes }: Times, index: number) {
  if (index < 0) return null;
  const at = (column: keyof typeof spans) => spans[column][index] ?? 0;
  const [step, lane] = [steps[at("step")], lanes[at("thread")]];
  return (
    <>
      {step ? <StepName step={step} /> : <b>the end of the run</b>}
      {lane === String(at("thread")) ? (
        <>
          <Figure label="thread">{lane}</Figure>
          <Figure label="rows">
            {at("row_begin")}:{at("row_end")}
          </Figure>
        </>
      ) : (
        <Figure label="lane">{lane}</Figure>
      )}
      <Figure label="from">{formatSeconds(at("start"))}</Figure>
      <Figure label="for">{formatSeconds(at("end") - at("start"))}</Figure>
    </>
  );
}
