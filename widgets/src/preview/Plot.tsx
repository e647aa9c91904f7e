import { type PointerEvent, useState } from "react";
import { formatValue } from "../shared/format";
import type { Size } from "../shared/hooks";
import type { Picture, RankedClass, Series } from "./messages";
import type { Element } from "./Stage";

const MARGIN = { left: 46, right: 10, top: 10, bottom: 18 };

/** A classifier's best classes. Bars are shares of 1, or of the best score if that is more. */
export function Ranking({ ranking, colour }: { ranking: RankedClass[]; colour: string }) {
  const whole = Math.max(1, ranking[0]?.score ?? 1);
  return (
    <ol className="al-ranking" aria-label="Best classes">
      {ranking.map(({ number, label, score }) => (
        <li key={number} title={`${label}, index ${number}`}>
          <i style={{ width: `${Math.max(0, (100 * score) / whole)}%`, background: colour }} />
          <span className="al-ellipsis">{label}</span>
          <span>{score.toFixed(3)}</span>
        </li>
      ))}
    </ol>
  );
}

interface Props {
  picture: Picture;
  series: Series;
  size: Size;
  onHover: (element: Element | null) => void;
}

/** A vector's values by index, each as a bar from zero. */
export function Plot({ picture, series: { length, lows, highs }, size, onHover }: Props) {
  const [pointed, setPointed] = useState<number | null>(null);
  const width = size.width - MARGIN.left - MARGIN.right;
  const height = Math.max(1, size.height - MARGIN.top - MARGIN.bottom);
  const [low, high] = [Math.min(0, ...lows), Math.max(0, ...highs)];
  const y = (value: number) => MARGIN.top + (height * (high - value)) / (high - low || 1);
  const pitch = width / lows.length;
  const bars = lows.map((least, index) => {
    const x = MARGIN.left + (index + 0.5) * pitch;
    return `M${x} ${y(Math.min(0, least))}V${y(Math.max(0, highs[index] ?? 0))}`;
  });
  const levels = [high, low, ...(Math.min(y(0) - y(high), y(low) - y(0)) > 12 ? [0] : [])];

  function point(index: number | null) {
    setPointed(index);
    onHover(index === null ? null : { row: 0, column: index });
  }

  function onPointerMove(event: PointerEvent) {
    const x = event.clientX - event.currentTarget.getBoundingClientRect().left - MARGIN.left;
    point(x >= 0 && x < width ? Math.floor((x / width) * length) : null);
  }

  return (
    <svg
      className="al-plot"
      role="img"
      aria-label={`Plot of ${picture.name}`}
      {...size}
      onPointerMove={onPointerMove}
      onPointerLeave={() => point(null)}
    >
      {[...new Set(levels)].map((level) => (
        <g key={level}>
          <path className="al-rule" d={`M${MARGIN.left} ${y(level)}h${width}`} />
          <text x={MARGIN.left - 5} y={y(level) + 3} textAnchor="end">
            {formatValue(level, 3)}
          </text>
        </g>
      ))}
      <path d={bars.join("")} stroke={picture.colour} strokeWidth={Math.max(1.2, pitch * 0.8)} />
      {pointed !== null && (
        <path
          className="al-cursor"
          d={`M${MARGIN.left + (width * (pointed + 0.5)) / length} ${MARGIN.top}v${height}`}
        />
      )}
      <g transform={`translate(${MARGIN.left} ${size.height - 5})`}>
        <text>0</text>
        <text x={width / 2} textAnchor="middle">
          index
        </text>
        <text x={width} textAnchor="end">
          {length - 1}
        </text>
      </g>
    </svg>
  );
}
