// The roofline chart's columns and ranges.
import type { Content } from "./bokeh";
import { boundOf, largest, type Point, type Roof, type Step, type Times } from "./times";

/** Powers of ten, with threes between where there are few. */
function ticks([low, high]: Point, most: number): number[] {
  const first = Math.floor(Math.log10(low));
  const powers = Array.from({ length: Math.ceil(Math.log10(high)) - first + 1 }, (_, at) => at);
  const within = (factors: number[]) =>
    powers
      .flatMap((power) => factors.map((factor) => Number(`${factor}e${first + power}`)))
      .filter((tick) => low <= tick && tick <= high);
  return within([1, 3]).length <= most ? within([1, 3]) : within([1]);
}

/** How far along an axis a value lies, from 0 to 1. */
const along = ([low, high]: Point, value: number) => Math.log(value / low) / Math.log(high / low);

/** The step whose dot is under the pointer, or -1. */
export function stepAt({ x, y, dots }: Roof, point: Point): number {
  const distances = dots.x.map((at, index) =>
    Math.hypot(
      along(x, at) - along(x, point[0]),
      along(y, dots.y[index] ?? 1) - along(y, point[1]),
    ),
  );
  const nearest = distances.reduce((a, b) => Math.min(a, b), 0.06);
  return dots.step[distances.indexOf(nearest)] ?? -1;
}

/** `marks` are the steps to ring, each with its caption. */
export function roofline(
  steps: Step[],
  times: Times,
  roof: Roof,
  marks: Map<number, string>,
  width: number,
): Content {
  const { dots, lines } = roof;
  const longest = largest(times.steps.median);
  const size = dots.step.map(
    (step) => 5 + 6 * Math.sqrt((times.steps.median[step] ?? 0) / longest),
  );
  const marked = [...dots.step.keys()].filter((dot) => marks.has(dots.step[dot] ?? -1));
  const of = (column: Float32Array) => marked.map((dot) => column[dot] ?? 0);
  const byMemory = Array.from(dots.step, (step) => boundOf(times, step) === "memory");
  const isLeft = of(dots.x).map((x) => along(roof.x, x) < 0.5);
  return {
    columns: {
      x: dots.x,
      y: dots.y,
      size,
      marker: byMemory.map((isSo) => (isSo ? "square" : "circle")),
      colour: Array.from(dots.step, (step) => steps[step]?.colour ?? ""),
      alpha: dots.step.map((step) => (marks.has(step) ? 1 : 0.75)),
    },
    x: roof.x,
    y: roof.y,
    named: {
      roofs: {
        data: {
          xs: lines.map((line) => line.map(([x]) => x)),
          ys: lines.map((line) => line.map(([, y]) => y)),
        },
      },
      focus: {
        data: {
          x: of(dots.x),
          y: of(dots.y),
          roof: of(dots.roof),
          size: of(size).map((each) => each + 7),
          text: of(dots.step).map((step) => marks.get(step)),
          offset: isLeft.map((left) => (left ? 13 : -13)),
          align: isLeft.map((left) => (left ? "left" : "right")),
        },
      },
      across: { axis_label: roof.across },
      up: { axis_label: roof.unit },
      "ticks across": { ticks: ticks(roof.x, width / 50) },
      "ticks up": { ticks: ticks(roof.y, 7) },
    },
  };
}
