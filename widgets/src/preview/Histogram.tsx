import { formatValue } from "../shared/format";
import type { Picture } from "./messages";

const CHANNEL_COLOURS = ["#d55e00", "#009e73", "#3d8fd9"];

function outline(counts: number[], tallest: number): string {
  // Square roots keep the rest visible beside a spike, such as a gradient's zeros.
  const steps = counts.map((count, bin) => `V${1 - Math.sqrt(count / tallest)}H${bin + 1}`);
  return `M0 1${steps.join("")}V1z`;
}

/** How the values are spread, above the colours that stand for them. */
export function Histogram({ picture }: { picture: Picture }) {
  const { histograms, range, ramp } = picture;
  const tallest = Math.max(1, ...histograms.flat());
  const bins = histograms[0]?.length ?? 1;
  const colours = histograms.length === 1 ? ["var(--al-muted)"] : CHANNEL_COLOURS;
  return (
    <div className="al-histogram">
      <output aria-label="Lowest value of the colour scale">{formatValue(range[0])}</output>
      <div>
        <svg viewBox={`0 0 ${bins} 1`} preserveAspectRatio="none" role="img">
          <title>Histogram; heights are square roots of counts</title>
          {colours.map((colour, index) => (
            <path key={colour} d={outline(histograms[index] ?? [], tallest)} fill={colour} />
          ))}
        </svg>
        <div className="al-ramp" style={{ background: `linear-gradient(90deg, ${ramp})` }} />
      </div>
      <output aria-label="Highest value of the colour scale">{formatValue(range[1])}</output>
    </div>
  );
}
