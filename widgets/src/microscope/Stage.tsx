// biome-ignore-all lint/suspicious/noArrayIndexKey: a lane is known by its number
// biome-ignore-all lint/a11y/noStaticElementInteractions: the up and down keys choose a lane too
import { type CSSProperties, type KeyboardEvent, useState } from "react";
import { useSize } from "../shared/hooks";
import { centreOf, type Placed, place, STAGE_HEIGHT } from "./layout";
import type { LaneRow, Stage as Shown } from "./messages";

const NO_COLOUR = "var(--al-line-strong)";
const DIGIT_WIDTH = 0.61; // of the font's size

/** The custom properties that shade a lane by its origin and its value. */
export function tint(row: LaneRow, lane: number): CSSProperties {
  return {
    "--tint": row.colours[lane] || NO_COLOUR,
    "--level": `${Math.round(14 + 46 * (row.levels[lane] ?? 0))}%`,
  } as CSSProperties;
}

interface RowProps {
  placed: Placed;
  isLit: (lane: number) => boolean;
  isDimmed: boolean;
  onPoint: (lane: number) => void;
}

function Row({ placed, isLit, isDimmed, onPoint }: RowProps) {
  const { row, x, y, laneWidth, height, label } = placed;
  const digits = DIGIT_WIDTH * Math.max(3, ...row.values.map((value) => value.length));
  const across = (laneWidth - 2.5) / digits;
  const down = Math.min((height - 4) / digits, laneWidth - 2);
  const isTurned = across < 7.5 && down > across;
  const fontSize = Math.min(12, isTurned ? down : across);
  const title = <tspan className="al-scope-name">{row.name}</tspan>;
  return (
    <g aria-label={row.name} data-memory={row.isMemory}>
      {label === "left" ? (
        <text x={12} y={y + height / 2 - 6}>
          {title}
          <tspan x={12} dy={12}>
            {row.detail}
          </tspan>
        </text>
      ) : (
        <text x={x + 1} y={label === "over" ? y - 9 : y + height + 11}>
          {title}
          <tspan dx={6}>{row.detail}</tspan>
        </text>
      )}
      {row.values.map((value, lane) => (
        <g
          key={lane}
          className="al-scope-lane"
          data-lit={isLit(lane)}
          data-dimmed={isDimmed && !isLit(lane)}
          style={tint(row, lane)}
          transform={`translate(${centreOf(placed, lane)} ${y + height / 2})`}
          onPointerMove={() => onPoint(lane)}
        >
          <rect
            x={0.5 - laneWidth / 2}
            y={-height / 2}
            width={laneWidth - 1}
            height={height}
            rx={row.isMemory ? 0 : 3}
          />
          <text fontSize={fontSize} transform={isTurned ? "rotate(-90)" : undefined}>
            {value}
          </text>
        </g>
      ))}
    </g>
  );
}

function sentence(stage: Shown, row: LaneRow, lane: number): string {
  const own = `${row.isMemory ? "Element" : "Lane"} ${lane} of ${row.name} is ${row.values[lane]}`;
  if (row.sums[lane]) return `${own} = ${row.sums[lane]}`;
  const parts = stage.above.flatMap((source, number) => {
    const lanes = (row.feeds[lane] ?? []).filter(([n]) => n === number).map(([, k]) => k);
    if (!lanes.length) return [];
    const where = stage.isMove ? `${source.isMemory ? "element" : "lane"} ${lanes}` : "";
    return `${where || lanes.map((k) => source.values[k]).join(", ")} of ${source.name}`;
  });
  return parts.length ? `${own}, from ${parts.join(" and ")}` : own;
}

/** The instruction's sources above its results, with a line for each lane that feeds another. */
export function Stage({ stage }: { stage: Shown }) {
  const [ref, { width }] = useSize();
  const [wanted, setWanted] = useState(0); // counted through all the rows below
  const { above, below } = place(stage, width);
  const lanes = below.flatMap((placed) =>
    placed.row.values.map((_, lane) => ({ placed, lane, feeds: placed.row.feeds[lane] ?? [] })),
  );
  const fed = lanes.filter((each) => each.feeds.length);
  const choices = fed.length ? fed : lanes;
  const chosen = choices[wanted % choices.length];
  const choose = (matches: (each: (typeof lanes)[number]) => boolean) => {
    if (choices.some(matches)) setWanted(choices.findIndex(matches));
  };
  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: choices.length - 1 }[event.key];
    if (step === undefined || !choices.length) return;
    event.preventDefault();
    setWanted((wanted + step) % choices.length);
  }
  const lines = (stage.isMove ? fed : fed.filter((each) => each === chosen)).flatMap((each) =>
    each.feeds.flatMap(([number, lane]) => {
      const source = above[number];
      if (!source) return [];
      const [x0, y0] = [centreOf(source, lane), source.y + source.height];
      const [x1, y1] = [centreOf(each.placed, each.lane), each.placed.y];
      const bend = Math.max(...above.map(({ y, height }) => y + height));
      const middle = (bend + y1) / 2;
      const path = `M${x0} ${y0}V${bend}C${x0} ${middle} ${x1} ${middle} ${x1} ${y1}`;
      return { path, colour: source.row.colours[lane] || NO_COLOUR, isLit: each === chosen };
    }),
  );
  return (
    <section
      className="al-scope-stage"
      aria-label="Lanes"
      ref={ref}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the up and down keys choose a lane
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      <svg width={width} height={STAGE_HEIGHT} aria-hidden="true">
        {lines.map(({ path, colour, isLit }, n) => (
          <path key={n} d={path} data-lit={isLit} style={{ stroke: colour }} />
        ))}
        {width > 0 &&
          above.map((placed, number) => {
            const feeds = (lane: number) => (pair: [number, number]) =>
              pair[0] === number && pair[1] === lane;
            return (
              <Row
                key={number}
                placed={placed}
                isLit={(lane) => chosen?.feeds.some(feeds(lane)) ?? false}
                isDimmed={!stage.isMove && fed.length > 0}
                onPoint={(lane) => choose((each) => each.feeds.some(feeds(lane)))}
              />
            );
          })}
        {width > 0 &&
          below.map((placed, number) => (
            <Row
              key={number}
              placed={placed}
              isLit={(lane) => chosen?.placed === placed && chosen.lane === lane}
              isDimmed={false}
              onPoint={(lane) => choose((each) => each.placed === placed && each.lane === lane)}
            />
          ))}
      </svg>
      <output className="al-ellipsis">
        {chosen ? sentence(stage, chosen.placed.row, chosen.lane) : "It writes no register."}
      </output>
    </section>
  );
}
