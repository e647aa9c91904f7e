import "./compare.css";
import { useMemo, useRef, useState } from "react";
import { send } from "../shared/connection";
import { Button, Empty, Segments, Swatch } from "../shared/controls";
import { useTrait } from "../shared/hooks";
import { clamp, Figure, plural } from "../shared/instrument";
import { shortener } from "../shared/names";
import { Effect, EXPLANATIONS, formatError, formatShare, Share, useRowInSight } from "./errors";
import type { CompareModel, Layer, Shown } from "./messages";
import { verdictOf } from "./verdict";

interface Props {
  layers: Layer[];
  selected: string | null;
  short: (name: string) => string;
  onSelect: (layer: Layer) => void;
}

const MEASURES = {
  effect: { of: (layer: Layer) => layer.effect ?? 0, caption: "of its own error on the outputs" },
  "own error": { of: (layer: Layer) => layer.own ?? 0, caption: "of each layer, on exact inputs" },
  accumulated: {
    of: (layer: Layer) => layer.relative,
    caption: "largest error, as a share of the range",
  },
};
type Measure = keyof typeof MEASURES;

/** One measure of each layer's error, on a logarithmic axis. */
function Chart({ layers, selected, short, onSelect }: Props) {
  const [chosen, setChosen] = useState<Measure | null>(null);
  const measure = chosen ?? (layers.some(({ effect }) => effect) ? "effect" : "accumulated");
  const { of, caption } = MEASURES[measure];
  const powers = layers.map(of).flatMap((share) => (share && share < 1e9 ? Math.log10(share) : []));
  const top = Math.ceil(Math.max(-2, ...powers));
  const least = measure === "accumulated" ? top - 9 : top - 4;
  const bottom = Math.max(least, Math.floor(Math.min(top - 2, ...powers) - 0.3));
  const percent = (power: number) => clamp((100 * (power - bottom)) / (top - bottom), 0, 100);
  const decades = Array.from({ length: top - bottom + 1 }, (_, index) => bottom + index);
  return (
    <figure className="al-errors">
      <figcaption>
        <Segments
          label="Measure"
          value={measure}
          options={Object.keys(MEASURES) as Measure[]}
          onChange={setChosen}
        />
        <span className="al-ellipsis">{caption}</span>
      </figcaption>
      <div>
        {decades.map((power) => (
          <span key={power} style={{ bottom: `${percent(power)}%` }}>
            <small>{formatShare(10 ** power)}</small>
          </span>
        ))}
        {layers.map((layer) => (
          <button
            key={layer.name}
            type="button"
            tabIndex={-1}
            title={`${layer.alias || short(layer.name)}: ${formatShare(of(layer))}`}
            aria-pressed={layer.name === selected}
            data-diverges={layer.diverges}
            onClick={() => onSelect(layer)}
          >
            <i style={{ height: `${percent(Math.log10(of(layer) ?? Infinity))}%` }} />
          </button>
        ))}
      </div>
      <figcaption>layers, in the order they run →</figcaption>
    </figure>
  );
}

function Table({ layers, selected, short, onSelect }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const largest = Math.max(...layers.map(({ effect }) => effect ?? 0));
  const [chosen, setRanked] = useState<boolean | null>(null);
  const isRanked = largest > 0 && (chosen ?? true);
  const rows = isRanked ? [...layers].sort((a, b) => a.rank - b.rank) : layers;
  useRowInSight(
    frame,
    rows.findIndex((layer) => layer.name === selected),
  );
  const hasSteps = layers.some((layer) => layer.steps !== null);
  const clips = layers.some((layer) => layer.clipped);
  return (
    <div className="al-differences" ref={frame}>
      <table>
        <thead>
          <tr>
            <th className="al-layer" aria-sort={isRanked ? undefined : "ascending"}>
              <button type="button" title="List as they run" onClick={() => setRanked(false)}>
                layer{!isRanked && " ↓"}
              </button>
            </th>
            <th className="al-operator">operator</th>
            <th title={EXPLANATIONS.own}>own error</th>
            {clips && <th title={EXPLANATIONS.clipped}>clipped</th>}
            {largest > 0 && (
              <th className="al-of-effect" aria-sort={isRanked ? "descending" : undefined}>
                <button type="button" title={EXPLANATIONS.effect} onClick={() => setRanked(true)}>
                  effect{isRanked && " ↓"}
                </button>
              </th>
            )}
            <th title="With the errors of earlier layers: the largest, as a share of the range">
              accumulated
            </th>
            <th className="al-detail" title="The same, in real values">
              max error
            </th>
            {hasSteps && <th title="The largest difference of the raw integers">steps</th>}
          </tr>
        </thead>
        <tbody>
          {rows.map((layer) => (
            <tr
              key={layer.name}
              tabIndex={0}
              aria-selected={layer.name === selected}
              data-diverges={layer.diverges}
              title={`${layer.name}, ${layer.shape}\nagainst ${layer.other_name}\nrms error ${formatError(layer.rms)}`}
              onClick={() => onSelect(layer)}
              onKeyDown={(event) => event.key === "Enter" && onSelect(layer)}
            >
              <td className="al-layer">
                <div>
                  <Swatch colour={layer.colour} />
                  <span className="al-ellipsis">{layer.alias || short(layer.name)}</span>
                </div>
              </td>
              <td className="al-operator al-muted">{layer.operator}</td>
              <td className="al-own">
                <Share of={layer.own} />
              </td>
              {clips && (
                <td>
                  <Share of={layer.clipped} />
                </td>
              )}
              {largest > 0 && (
                <td>
                  <Effect of={layer.effect} largest={largest} />
                </td>
              )}
              <td>{layer.relative === null ? "∞" : <Share of={layer.relative} />}</td>
              <td className="al-detail">{formatError(layer.max)}</td>
              {hasSteps && <td>{layer.steps}</td>}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Verdict(props: Props & { shown: Shown; onFollow?: (layer: Layer) => void }) {
  const { short, shown, onSelect, onFollow } = props;
  const { first, worst, headline } = verdictOf(shown);
  const heading = <strong className={first && "al-warning"}>{headline}</strong>;
  if (!worst) return heading;
  const link = (layer: Layer) => (
    <Button title={`Select ${layer.name}`} onClick={() => onSelect(layer)}>
      <Swatch colour={layer.colour} />
      <span className="al-ellipsis">{layer.alias || short(layer.name)}</span>
    </Button>
  );
  return (
    <>
      {heading}
      {first && link(first)}
      <span className="al-divider" />
      {worst.effect ? (
        <Figure label={worst === first ? "its effect" : "largest effect"}>
          {formatShare(worst.effect)}
        </Figure>
      ) : (
        <Figure label="worst">{formatShare(worst.relative)}</Figure>
      )}
      {worst !== first && link(worst)}
      {onFollow && (
        <Button
          className="al-follow"
          title="Trace the value with this layer's largest error"
          onClick={() => onFollow(worst)}
        >
          Follow it
        </Button>
      )}
    </>
  );
}

export function CompareView({ model }: { model: CompareModel }) {
  const shown = useTrait(model, "_shown");
  const { layers, unmatched, hint, can_follow, caveats } = shown;
  const short = useMemo(
    () =>
      shortener(
        layers.map(({ name }) => name),
        26,
      ),
    [layers],
  );
  const selected = useTrait(model, "_selected");
  const onSelect = ({ name }: Layer) => send(model, "select", { tensor: name });
  const onFollow = ({ name }: Layer) => send(model, "follow", { name });
  const props = { layers, selected, short, onSelect };
  return (
    <section className="al-instrument al-compare" aria-label="Compare">
      {layers.length === 0 ? (
        <Empty>{hint}</Empty>
      ) : (
        <>
          <div className="al-bar">
            <Verdict {...props} shown={shown} onFollow={can_follow ? onFollow : undefined} />
            <span className="al-spacer" />
            <span className="al-muted al-ellipsis">
              {plural(layers.length, "layer")}
              {unmatched > 0 && `, and ${unmatched} with no counterpart`}
              {shown.samples > 1 && `, on ${plural(shown.samples, "sample")}`}
            </span>
          </div>
          {caveats.length > 0 && (
            <div className="al-note" role="note">
              {caveats.join(" ")}
            </div>
          )}
          <div className="al-compare-body">
            <Chart {...props} />
            <Table {...props} />
          </div>
        </>
      )}
    </section>
  );
}
