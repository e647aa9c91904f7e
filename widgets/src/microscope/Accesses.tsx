// biome-ignore-all lint/suspicious/noArrayIndexKey: a run, a level and a region are known by number
import { useCallback, useMemo } from "react";
import { bytesOf, Requests, send } from "../shared/connection";
import { Button, Empty, Select, Swatch } from "../shared/controls";
import { formatBytes, formatValue } from "../shared/format";
import { useTrait } from "../shared/hooks";
import { Figure, formatCount } from "../shared/instrument";
import { Canvas, type Painter } from "../shared/surface";
import type { CacheLevel, Heat, Instant, MicroscopeModel, Pattern } from "./messages";
import { NumberField } from "./NumberField";
import { cssOf, LEGEND, MISS, READ, Timeline, WRITE } from "./Timeline";

const MAP = { width: 72, height: 46 };
const HEAT_COLOURS = { reads: READ, writes: WRITE, misses: MISS };
const PLURALS = {
  load: "loads",
  store: "stores",
  multiply: "multiplies",
  arithmetic: "other arithmetic",
  shuffle: "shuffles",
  scalar: "scalar",
};
const ZOOM_STEP = 8;

const percent = (share: number) =>
  share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`;

const describeLevel = ({ bytes }: CacheLevel, level: number) =>
  `L${level + 1} ${formatValue(bytes / 1024)} KiB`;

/** Every map has one scale: once is pale, and 32 times is the full colour. */
function HeatMap({ heat }: { heat: Heat }) {
  const paint = useCallback(
    (painter: Painter) => {
      const times = new Float32Array(bytesOf(heat.times));
      const pixels = new Uint8Array(4 * times.length);
      times.forEach((count, n) => {
        const strength = count < 1 ? 0.3 * Math.sqrt(count) : 0.3 + 0.14 * Math.log2(count);
        pixels.set([...HEAT_COLOURS[heat.title], 255 * Math.min(1, strength)], 4 * n);
      });
      const picture = { pixels: new DataView(pixels.buffer), columns: heat.width };
      painter.picture(picture, [0, 0, MAP.width, MAP.height]);
    },
    [heat],
  );
  const verb = { reads: "read", writes: "written", misses: "fetched into L1" }[heat.title];
  const most = formatValue(heat.most, 2);
  return (
    <div className="al-surface" style={MAP} title={`A byte is ${verb} up to ${most} times`}>
      <Canvas size={MAP} paint={paint} />
      <small>×{most}</small>
    </div>
  );
}

function Mix({ pattern }: { pattern: Pattern }) {
  const kinds = pattern.mix.filter(([, count]) => count);
  return (
    <section className="al-scope-mix" aria-label="Instruction mix">
      <div>
        {kinds.map(([kind, count]) => (
          <i key={kind} data-kind={kind} style={{ flex: count }} />
        ))}
      </div>
      {kinds.map(([kind, count]) => (
        <span key={kind} title={formatCount(count)}>
          <i className="al-swatch" data-kind={kind} /> {PLURALS[kind]}{" "}
          <b>{percent(count / pattern.instructions)}</b>
        </span>
      ))}
    </section>
  );
}

function Traffic({ model, pattern }: { model: MicroscopeModel; pattern: Pattern }) {
  const selected = useTrait(model, "_selected");
  return (
    <table className="al-scope-traffic" aria-label="Traffic of each tensor">
      <thead>
        <tr>
          <th />
          <th>read</th>
          <th>written</th>
          {pattern.levels.map((_, level) => (
            <th key={level}>L{level + 1} misses</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {pattern.tensors.map(({ name, value, colour, read, written, misses, maps }, n) => (
          <tr key={n} data-minor={!maps.length}>
            <th>
              <button
                type="button"
                title={name}
                disabled={!value}
                aria-pressed={value !== null && value === selected}
                onClick={() => send(model, "select", { tensor: value })}
              >
                <Swatch colour={colour} />
                <span className="al-ellipsis">{name}</span>
              </button>
            </th>
            {[read, written, ...misses].map((count, column) => (
              <td key={column}>
                {count > 0 && maps[column] && <HeatMap heat={maps[column]} />}
                {count ? (column < 2 ? formatBytes : formatCount)(count) : "–"}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Caches({ model, pattern }: { model: MicroscopeModel; pattern: Pattern }) {
  const { line, levels } = pattern;
  const sizes = levels.map((level) => level.bytes);
  return (
    <span className="al-scope-rows">
      <span
        className="al-muted"
        title="They start empty, evict the line used least recently, and prefetch nothing"
      >
        Simulated caches:
      </span>
      {sizes.map((size, level) => (
        <span key={level} className="al-scope-rows" title={`${levels[level]?.ways} ways`}>
          L{level + 1}
          <NumberField
            label={`L${level + 1} size in KiB`}
            value={size / 1024}
            onChange={(kib) => {
              const changed = sizes.map((old, n) => (n === level ? Math.round(kib * 1024) : old));
              send(model, "caches", { sizes: changed, line });
            }}
          />
        </span>
      ))}
      <span className="al-muted">KiB</span>
      <Select
        label="Size of a line"
        value={line}
        options={[16, 32, 64, 128, 256]}
        text={(bytes) => `${bytes} B lines`}
        onChange={(line) => send(model, "caches", { sizes, line })}
      />
      <Button
        icon="undo"
        title="The core's own caches"
        onClick={() => send(model, "caches", { sizes: null, line: 64 })}
      />
    </span>
  );
}

/** The whole recording, and perhaps another beside it. */
export function Accesses({ model, instant }: { model: MicroscopeModel; instant: Instant }) {
  const patterns = useTrait(model, "_patterns");
  const timelines = useTrait(model, "_timelines");
  const menus = useTrait(model, "_menus");
  const zoom = useTrait(model, "_zoom");
  const seeking = useMemo(() => new Requests(model, "seek"), [model]);
  const [first, [shown]] = [patterns[0], timelines];
  if (!first || !shown || !menus) return <Empty>Simulating the caches…</Empty>;
  const isGiven = patterns.length > 1 && menus.rival === null;
  const rival = isGiven ? "the given run" : menus.rival;
  return (
    <>
      <div className="al-bar">
        <Select
          label="Beside it"
          value={rival}
          options={[...(isGiven ? [rival] : []), null, ...menus.rivals]}
          text={(rival) => (rival ? `beside ${rival}` : "compare with…")}
          onChange={(rival) => send(model, "rival", { rival })}
        />
        <Button
          icon="minus"
          title="Zoom out"
          disabled={zoom === 1}
          onClick={() => send(model, "zoom", { zoom: zoom / ZOOM_STEP })}
        />
        <Button
          icon="plus"
          title="Zoom in on the cursor"
          disabled={shown.end - shown.first < 128}
          onClick={() => send(model, "zoom", { zoom: zoom * ZOOM_STEP })}
        />
        {Object.entries(LEGEND).map(([name, colour]) => (
          <span key={name} className="al-muted">
            <Swatch colour={cssOf(colour)} /> {name}
          </span>
        ))}
        <span className="al-spacer" />
        <Caches model={model} pattern={first} />
      </div>
      <div className="al-scope-patterns" data-count={patterns.length}>
        {patterns.map((pattern, n) => (
          <section key={n} aria-label={pattern.title}>
            <div>
              <header>
                <b className="al-mono">{pattern.title}</b>{" "}
                <span className="al-setting">
                  simulated {pattern.levels.map(describeLevel).join(", ")}
                </span>
                <div>
                  <Figure label="instructions">{formatCount(pattern.instructions)}</Figure>
                  {pattern.levels.map(({ misses }, level) => (
                    <Figure key={level} label={`L${level + 1} misses`}>
                      {formatCount(misses)}
                    </Figure>
                  ))}
                  {pattern.usefulLanes !== null && (
                    <span
                      className="al-figure"
                      title="Of the lanes in vector arithmetic, the share whose results led to an output"
                    >
                      useful lanes
                      <b>{percent(pattern.usefulLanes)}</b>
                    </span>
                  )}
                </div>
                {pattern.note && <div className="al-note">{pattern.note}</div>}
              </header>
              <Mix pattern={pattern} />
              {timelines[n] && (
                <Timeline
                  timeline={timelines[n]}
                  {...(n === 0 && {
                    cursor: instant.index,
                    onSeek: (index: number) => seeking.ask({ index }),
                  })}
                />
              )}
            </div>
            <Traffic model={model} pattern={pattern} />
          </section>
        ))}
      </div>
      <output className="al-readout">
        <span className="al-mono">{instant.text}</span>
        <span className="al-muted">{instant.account}</span>
      </output>
    </>
  );
}
