// The Profile view's lines of words and figures.

import { Button, Swatch } from "../shared/controls";
import { formatBytes, formatSeconds, formatValue } from "../shared/format";
import { Figure } from "../shared/instrument";
import { shortener } from "../shared/names";
import type { DeviceTimes } from "./messages";
import { type Bar, BOUND_SIGNS, boundOf, type Step, type Times } from "./times";

interface Measured {
  steps: Step[];
  times: Times;
}

const nodeName = (steps: Step[], { node }: Step, most: number) =>
  shortener(
    steps.map((step) => step.node),
    most,
  )(node);

const percent = (share: number) => `${(100 * share).toFixed(share < 0.0995 ? 1 : 0)}%`;

function shareOfRun({ steps: { median } }: Times, seconds: number): string {
  return percent(seconds / median.reduce((sum, each) => sum + each, Number.MIN_VALUE));
}

function Change({ now, before }: { now: number; before: number }) {
  return (
    <b className="al-change" data-faster={now <= before}>
      {now <= before
        ? `${(before / now).toFixed(2)}× as fast`
        : `${(now / before).toFixed(2)}× as long`}
    </b>
  );
}

/** What bounds a step, and how near it comes to that part of the roof. */
function Bound({ steps, times, index }: Measured & { index: number }) {
  const { gmacs, gbs, peak_gmacs, peak_gbs, share } = times.rates;
  const bound = boundOf(times, index);
  const at = (column: Float32Array) => formatValue(column[index] ?? 0, 3);
  if (!bound) {
    return (
      <span className="al-muted">
        {gmacs[index] ? `${at(gmacs)} GMAC/s, ` : ""}
        {at(gbs)} GB/s on {steps[index]?.backend}, with no measured roof
      </span>
    );
  }
  return (
    <span className="al-muted">
      <b className="al-bound">
        {BOUND_SIGNS[bound]} bound by {bound}
      </b>{" "}
      {bound === "memory"
        ? `${at(gbs)} of ${at(peak_gbs)} GB/s`
        : `${at(gmacs)} of ${at(peak_gmacs)} GMAC/s`}
      , {percent(share[index] ?? 0)} of the roof
    </span>
  );
}

export function Findings(props: Measured & { slowest: number; onSelect: (step: number) => void }) {
  const { steps, times, slowest, onSelect } = props;
  const [step, seconds, { pinned }] = [steps[slowest], times.steps.median[slowest], times];
  const about = `${pinned?.subject}; ${pinned?.setting}, ${pinned?.needs};`;
  return (
    <div className="al-conclusions">
      {step && seconds ? (
        <section aria-label="Slowest step">
          <span className="al-heading">Slowest</span>
          <Button title={step.node} onClick={() => onSelect(slowest)}>
            <Swatch colour={step.colour} />
            <b className="al-ellipsis">{nodeName(steps, step, 28)}</b>
            {formatSeconds(seconds)}, {shareOfRun(times, seconds)}
          </Button>
          <Bound steps={steps} times={times} index={slowest} />
        </section>
      ) : null}
      {pinned && (
        <section aria-label="Pinned runs">
          <span className="al-heading">Pinned</span>
          <Swatch colour="var(--al-line-strong)" />
          <b>{formatSeconds(pinned.median)}</b>
          <span className="al-muted al-ellipsis" title={about}>
            {about}
          </span>
          {pinned.difference ? (
            <b>not compared: {pinned.difference}</b>
          ) : (
            <>
              <span className="al-muted">now</span>
              <Change now={times.spread[1]} before={pinned.median} />
            </>
          )}
        </section>
      )}
    </div>
  );
}

export function Device(device: DeviceTimes) {
  const { backend, name, timestamps, build, constants, transfer, kernel } = device;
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

function StepName({ steps, step }: { steps: Step[]; step: Step }) {
  return (
    <>
      <Swatch colour={step.colour} />
      <b>{nodeName(steps, step, 40)}</b>
      <span className="al-mono">{step.kernel}</span>
    </>
  );
}

/** A bar, and the rates of one of its steps. */
export function BarReading({ steps, times, bar, index }: Measured & { bar: Bar; index: number }) {
  const step = steps[index];
  if (!step) return null;
  const { low, median, high, before } = bar;
  const [gmacs = 0, gbs = 0] = [times.rates.gmacs[index], times.rates.gbs[index]];
  return (
    <>
      <div>
        <StepName steps={steps} step={step} />
        <Figure label="step">{index}</Figure>
        <Figure label={bar.steps.length > 1 ? `${bar.steps.length} steps, median` : "median"}>
          {formatSeconds(median)}
        </Figure>
        <Figure label="share">{shareOfRun(times, median)}</Figure>
        {step.reason ? (
          <span className="al-muted" title={step.reason}>
            {step.reason}
          </span>
        ) : (
          <Figure label="spread">
            {formatSeconds(low)} – {formatSeconds(high)}
          </Figure>
        )}
      </div>
      <div>
        {before > 0 && median > 0 && (
          <span className="al-muted">
            <Change now={median} before={before} /> as the pinned {formatSeconds(before)}
          </span>
        )}
        {gbs > 0 && <Bound steps={steps} times={times} index={index} />}
        {gbs > 0 && (
          <span className="al-muted">
            moves {formatBytes(step.bytes)}
            {boundOf(times, index) === "arithmetic" && ` at ${formatValue(gbs, 3)} GB/s`}
            {boundOf(times, index) === "memory" &&
              gmacs > 0 &&
              `, does ${formatValue(gmacs, 3)} GMAC/s`}
          </span>
        )}
      </div>
    </>
  );
}

export function SpanReading({
  steps,
  times: { spans, lanes },
  index,
}: Measured & { index: number }) {
  const at = (column: keyof typeof spans) => spans[column][index] ?? 0;
  const [step, lane] = [steps[at("step")], lanes[at("thread")]];
  return (
    <>
      <div>{step ? <StepName steps={steps} step={step} /> : <b>the end of the run</b>}</div>
      <div>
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
      </div>
    </>
  );
}
