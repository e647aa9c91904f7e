import "./footprint.css";
import { type CSSProperties, useState } from "react";
import { send } from "../shared/connection";
import { Button, Empty, Select } from "../shared/controls";
import { formatBytes } from "../shared/format";
import { useTrait } from "../shared/hooks";
import { formatCount } from "../shared/instrument";
import type { Bar, FootprintModel, Segment } from "./messages";
import { Shares } from "./Shares";
import { TradeoffChart } from "./TradeoffChart";

/** Times the longest bar. A larger size would leave nothing to see of the parts. */
const FARTHEST_SIZE = 4;
const SIGNS = { fits: "✓", over: "✕", unknown: "" };
const ADD = "Add a target…";

interface PartsProps {
  bar: Bar;
  chosen: Segment | undefined;
  choose: (kind: string) => void;
}

const tint = ({ colour }: Segment) => ({ "--part": colour }) as CSSProperties;

/** The bytes that a column's width stands for. */
function scaleOf(bars: Bar[]): number {
  const longest = Math.max(...bars.map(({ bytes }) => bytes));
  const sizes = bars.map(({ size }) => size ?? 0).filter((size) => size <= FARTHEST_SIZE * longest);
  return Math.max(longest, ...sizes);
}

function Stack({ bar, scale, chosen, choose }: PartsProps & { scale: number }) {
  const share = (bytes: number) => `${(100 * bytes) / scale}%`;
  return (
    <div className="al-stack">
      <div className="al-stack-text">
        <span className="al-muted">{bar.title}</span>
        <b title={`${formatCount(bar.bytes)} bytes`}>{bar.text}</b>
        <span className="al-ellipsis" data-outcome={bar.outcome} title={bar.verdict}>
          {SIGNS[bar.outcome]} {bar.verdict}
        </span>
      </div>
      <div className="al-stack-track">
        {bar.segments.map((segment) => (
          <button
            key={segment.name}
            type="button"
            className="al-part"
            tabIndex={-1}
            title={`${segment.name}: ${formatBytes(segment.bytes)}`}
            data-basis={segment.basis}
            data-chosen={segment === chosen}
            style={{ ...tint(segment), width: share(segment.bytes) }}
            onClick={() => choose(segment.kind)}
          />
        ))}
        {bar.size !== null && bar.size <= scale && (
          <i data-outcome={bar.outcome} style={{ left: share(bar.size) }} />
        )}
      </div>
    </div>
  );
}

function Parts({ bar, chosen, choose }: PartsProps) {
  return (
    <section aria-label={`Parts of ${bar.title}`}>
      <div className="al-heading">{bar.title}</div>
      {bar.segments.map((segment) => (
        <Button
          key={segment.name}
          title={`${segment.name}: ${formatCount(segment.bytes)} bytes`}
          pressed={segment === chosen}
          onClick={() => choose(segment.kind)}
        >
          <span className="al-swatch al-part" data-basis={segment.basis} style={tint(segment)} />
          <span className="al-ellipsis">{segment.name}</span>
          {segment.basis !== "exact" && <span className="al-badge">{segment.basis}</span>}
          <b>{formatBytes(segment.bytes)}</b>
        </Button>
      ))}
    </section>
  );
}

export function FootprintView({ model }: { model: FootprintModel }) {
  const footprints = useTrait(model, "_footprints");
  const offered = useTrait(model, "_offered");
  const tradeoff = useTrait(model, "_tradeoff");
  const [choice, setChoice] = useState({ target: "", kind: "arena" });
  if (!footprints) return <Empty>Counting…</Empty>;
  const shown = footprints.find(({ target }) => target === choice.target) ?? footprints[0];
  if (!shown) return <Empty>Add an operator or open a model, to see its RAM and flash.</Empty>;
  const segments = shown.bars.flatMap((bar) => bar.segments);
  const chosen = segments.find(({ kind }) => kind === choice.kind) ?? segments[0];
  // The first row is whatever the toolbar names, so a choice there follows the toolbar.
  const chooser = (target: string) => (kind: string) =>
    setChoice({ target: target === footprints[0]?.target ? "" : target, kind });
  const scales = [0, 1].map((at) => scaleOf(footprints.flatMap(({ bars }) => bars[at] ?? [])));
  return (
    <section className="al-instrument al-footprint" aria-label="Footprint">
      <div className="al-bar">
        <span className="al-muted al-ellipsis">
          What the export takes, without the C library and your own program
        </span>
        <span className="al-spacer" />
        <Select
          label="Add a target"
          value={ADD}
          options={[ADD, ...offered]}
          onChange={(target) => send(model, "beside", { target, shown: true })}
        />
      </div>
      {footprints.map((each, row) => (
        <section
          key={each.target}
          className="al-target"
          aria-label={each.target}
          data-chosen={footprints.length > 1 && each === shown}
        >
          <Button title={each.target} onClick={() => chooser(each.target)(choice.kind)}>
            <b className="al-ellipsis">{each.target}</b>
            <span className="al-setting">{each.setting}</span>
          </Button>
          {each.bars.map((bar, at) => (
            <Stack
              key={bar.title}
              {...{ bar, chosen }}
              scale={scales[at] ?? bar.bytes}
              choose={chooser(each.target)}
            />
          ))}
          {row > 0 && (
            <Button
              icon="close"
              className="al-target-close"
              title={`Remove ${each.target}`}
              onClick={() => send(model, "beside", { target: each.target, shown: false })}
            />
          )}
          {each.note && <p className="al-warning">{each.note}</p>}
        </section>
      ))}
      {tradeoff && <TradeoffChart tradeoff={tradeoff} />}
      <div className="al-footprint-parts">
        {shown.bars.map((bar) => (
          <Parts key={bar.title} {...{ bar, chosen }} choose={chooser(shown.target)} />
        ))}
        {chosen && <Shares model={model} segment={chosen} />}
      </div>
    </section>
  );
}
