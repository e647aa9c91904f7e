import { formatBytes } from "../shared/format";
import { formatCount } from "../shared/instrument";
import type { PlanPoint, Tradeoff } from "./messages";

const [WIDTH, HEIGHT] = [520, 170];
const [LEFT, RIGHT, TOP, BOTTOM] = [44, 508, 18, 148];
/** Times the largest plan. A larger RAM would squeeze the plans into a corner. */
const FARTHEST_SIZE = 2;

const percent = (share: number) => `+${Number((100 * share).toPrecision(2))}%`;

/** Round numbers from 0 to at least `most`. */
function ticksTo(most: number): number[] {
  const power = 10 ** Math.floor(Math.log10(most / 4));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= most / 5) ?? 10);
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, at) => at * step);
}

const describe = ({ ram, slowdown, is_chosen }: PlanPoint) =>
  `${formatCount(ram)} bytes of RAM, and ${percent(slowdown)} time by the model` +
  (is_chosen ? ". This is the Lab's plan." : "");

/** Each plan that the compiler could give this microcontroller. */
export function TradeoffChart({ tradeoff }: { tradeoff: Tradeoff }) {
  const { series, size, peak } = tradeoff;
  const points = series.flatMap((each) => each.points);
  const largest = Math.max(...points.map(({ ram }) => ram));
  const limit = size !== null && size <= FARTHEST_SIZE * largest ? size : null;
  const widest = 1.04 * Math.max(largest, limit ?? 0);
  const across = ticksTo(widest).filter((at) => at <= widest);
  const up = ticksTo(Math.max(0.01, ...points.map(({ slowdown }) => slowdown)));
  const x = (ram: number) => LEFT + ((RIGHT - LEFT) * ram) / widest;
  const y = (slowdown: number) => BOTTOM - ((BOTTOM - TOP) * slowdown) / Math.max(...up);
  return (
    <section className="al-tradeoff" aria-label="RAM against time">
      <svg viewBox={`0 0 ${WIDTH} ${HEIGHT}`} role="img" aria-label="Each plan's RAM and time">
        {limit !== null && (
          <g className="al-tradeoff-limit">
            <rect x={x(limit)} y={TOP} width={RIGHT - x(limit)} height={BOTTOM - TOP} />
            <line x1={x(limit)} x2={x(limit)} y1={TOP - 4} y2={BOTTOM} />
            <text x={Math.min(x(limit), RIGHT - 50)} y={TOP - 8} textAnchor="middle">
              the target's {formatBytes(limit)}
            </text>
          </g>
        )}
        {up.map((at) => (
          <g key={at}>
            <line x1={LEFT} x2={RIGHT} y1={y(at)} y2={y(at)} />
            <text x={LEFT - 8} y={y(at) + 3} textAnchor="end">
              {percent(at)}
            </text>
          </g>
        ))}
        {across.map((at) => (
          <text key={at} x={Math.min(x(at), WIDTH - 20)} y={BOTTOM + 17} textAnchor="middle">
            {formatBytes(at)}
          </text>
        ))}
        {[...series].reverse().map(({ title, colour, points }) => (
          <g key={title} color={colour}>
            <polyline points={points.map((at) => `${x(at.ram)},${y(at.slowdown)}`).join(" ")} />
            {points.map((at) => (
              <circle
                key={`${at.ram} ${at.slowdown}`}
                cx={x(at.ram)}
                cy={y(at.slowdown)}
                r={at.is_chosen ? 5.5 : 3.5}
                data-chosen={at.is_chosen}
              >
                <title>{describe(at)}</title>
              </circle>
            ))}
          </g>
        ))}
      </svg>
      <div>
        <div className="al-heading">RAM against time</div>
        <p className="al-muted">
          Each dot is a plan, and the ringed one is in use. The time beyond the fastest plan's is a
          model of instructions. No chip was timed.
        </p>
        <p className="al-tradeoff-key">
          {series.map(({ title, colour }) => (
            <span key={title}>
              <span className="al-swatch" style={{ background: colour }} /> {title}
            </span>
          ))}
        </p>
        <p>{peak}</p>
      </div>
    </section>
  );
}
