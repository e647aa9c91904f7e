import "./compare.css";
import { useEffect, useMemo, useRef } from "react";
import { send } from "../shared/connection";
import { Button, Empty, Swatch } from "../shared/controls";
import { formatValue } from "../shared/format";
import { useTrait } from "../shared/hooks";
import { clamp, Figure, plural } from "../shared/instrument";
import { shortener } from "../shared/names";
import type { CompareModel, Layer, Shown } from "./messages";
import { verdictOf } from "./verdict";

interface Props {
  layers: Layer[];
  selected: string | null;
  short: (name: string) => string;
  onSelect: (layer: Layer) => void;
}

function formatError(error: number | null): string {
  if (error === null) return "∞";
  return error > 0 && error < 1e-4 ? error.toExponential(1) : formatValue(error, 3);
}

function formatShare(share: number | null): string {
  return share === null ? "∞" : `${formatError(100 * share)}%`;
}

/** Each layer's error as a share of its range, on a logarithmic axis. */
function Chart({ layers, selected, short, onSelect }: Props) {
  const powers = layers.flatMap(({ relative }) => (relative ? [Math.log10(relative)] : []));
  const top = Math.ceil(Math.max(-2, ...powers));
  const bottom = Math.max(top - 9, Math.floor(Math.min(top - 2, ...powers) - 0.3));
  const percent = (power: number) => clamp((100 * (power - bottom)) / (top - bottom), 0, 100);
  const decades = Array.from({ length: top - bottom + 1 }, (_, index) => bottom + index);
  return (
    <figure className="al-errors">
      <figcaption>largest error, as a share of the layer's range</figcaption>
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
            title={`${layer.alias || short(layer.name)}: ${formatShare(layer.relative)}`}
            aria-pressed={layer.name === selected}
            data-diverges={layer.diverges}
            onClick={() => onSelect(layer)}
          >
            <i style={{ height: `${percent(Math.log10(layer.relative ?? Infinity))}%` }} />
          </button>
        ))}
      </div>
      <figcaption>layers, in the order they run →</figcaption>
    </figure>
  );
}

function Table({ layers, selected, short, onSelect }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const index = layers.findIndex((layer) => layer.name === selected);
  useEffect(() => {
    const [box, row] = [frame.current, frame.current?.querySelectorAll("tbody tr")[index]];
    if (!box || !(row instanceof HTMLElement)) return;
    // Not scrollIntoView, which would move the notebook too.
    const [least, most] = [row.offsetTop + 48 - box.clientHeight, row.offsetTop - 48];
    box.scrollTop = clamp(box.scrollTop, least, most);
  }, [index]);
  const hasSteps = layers.some((layer) => layer.steps !== null);
  return (
    <div className="al-differences" ref={frame}>
      <table>
        <thead>
          <tr>
            <th>layer</th>
            <th>operator</th>
            <th>max error</th>
            <th>rms</th>
            <th>of range</th>
            {hasSteps && <th title="The largest difference of the raw integers">steps</th>}
          </tr>
        </thead>
        <tbody>
          {layers.map((layer) => (
            <tr
              key={layer.name}
              tabIndex={0}
              aria-selected={layer.name === selected}
              data-diverges={layer.diverges}
              title={`${layer.name}, ${layer.shape}\nagainst ${layer.other_name}`}
              onClick={() => onSelect(layer)}
              onKeyDown={(event) => event.key === "Enter" && onSelect(layer)}
            >
              <td>
                <div>
                  <Swatch colour={layer.colour} />
                  <span className="al-ellipsis">{layer.alias || short(layer.name)}</span>
                </div>
              </td>
              <td className="al-muted">{layer.operator}</td>
              <td>{formatError(layer.max)}</td>
              <td>{formatError(layer.rms)}</td>
              <td>{formatShare(layer.relative)}</td>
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
      <Figure label="worst">{formatShare(worst.relative)}</Figure>
      {link(worst)}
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
