import { useMemo, useRef } from "react";
import { Effect, EXPLANATIONS, Share, useRowInSight } from "../compare/errors";
import { send } from "../shared/connection";
import { Swatch } from "../shared/controls";
import { useTrait } from "../shared/hooks";
import { shortener } from "../shared/names";
import type { QuantizedLayer, QuantizeModel } from "./messages";

/** The rows keep their first order while they are ticked, so that none moves under the pointer. */
export function Layers({ model, layers }: { model: QuantizeModel; layers: QuantizedLayer[] }) {
  const { keep_float } = useTrait(model, "_chosen");
  const isCurrent = useTrait(model, "_is_current");
  const selected = useTrait(model, "_selected");
  const rows = useMemo(() => [...layers].sort((a, b) => a.rank - b.rank), [layers]);
  const short = useMemo(
    () =>
      shortener(
        layers.map(({ name }) => name),
        34,
      ),
    [layers],
  );
  const frame = useRef<HTMLDivElement>(null);
  useRowInSight(
    frame,
    rows.findIndex(({ name }) => name === selected),
  );
  const largest = Math.max(...layers.map(({ effect }) => effect ?? 0));
  return (
    <div className="al-differences" ref={frame}>
      <table aria-label="Layers">
        <thead>
          <tr>
            <th className="al-tick">keep float</th>
            <th className="al-layer">layer</th>
            <th className="al-operator">operator</th>
            <th title={EXPLANATIONS.own}>own error</th>
            <th title={EXPLANATIONS.clipped}>clipped</th>
            <th className="al-of-effect" title={EXPLANATIONS.effect}>
              effect on the output
            </th>
          </tr>
        </thead>
        <tbody>
          {rows.map((layer) => {
            const isKept = keep_float.includes(layer.name);
            const followsOthers = isCurrent && layer.is_float && !isKept;
            return (
              <tr
                key={layer.name}
                tabIndex={-1}
                aria-selected={layer.name === selected}
                data-diverges={layer.diverges}
                title={layer.name}
                onClick={() => send(model, "select", { tensor: layer.name })}
              >
                <td className="al-tick">
                  <input
                    type="checkbox"
                    aria-label={`Keep ${layer.name} in float`}
                    title={
                      followsOthers
                        ? "It has no int8 form, or goes with a neighbour that is in float"
                        : "Keep this layer in float"
                    }
                    checked={isKept || followsOthers}
                    disabled={followsOthers}
                    onClick={(event) => event.stopPropagation()}
                    onChange={() => send(model, "keep", { layer: layer.name, is_kept: !isKept })}
                  />
                </td>
                <td className="al-layer">
                  <div>
                    <Swatch colour={layer.colour} />
                    <span className="al-ellipsis">{short(layer.name)}</span>
                  </div>
                </td>
                <td className="al-operator al-muted">{layer.operator}</td>
                <td className="al-own al-of-result">
                  {layer.is_float ? (
                    <span className="al-muted">float</span>
                  ) : (
                    <Share of={layer.own} />
                  )}
                </td>
                <td className="al-of-result">{!layer.is_float && <Share of={layer.clipped} />}</td>
                <td className="al-of-result">
                  {!layer.is_float && <Effect of={layer.effect} largest={largest} />}
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}
