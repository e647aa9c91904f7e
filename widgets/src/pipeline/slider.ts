import type { Parameter } from "./messages";

const STEPS = 256;

/** A level, such as a threshold, spans the values that the node reads. Others have a fixed span. */
export function sliderOf(parameter: Parameter, levels: [number, number] | undefined) {
  const [low, high] = parameter.slider ?? [parameter.minimum, parameter.maximum];
  if (!parameter.isLevel || !levels) return { low, high, step: parameter.step };
  const step = Math.min(1, 10 ** Math.floor(Math.log10((levels[1] - levels[0] + 1e-30) / STEPS)));
  const isWhole = levels.every(Number.isInteger) && levels[1] > 1;
  const unit = isWhole ? 1 : step;
  const rounded = (level: number, round: (x: number) => number) =>
    Number((round(level / unit) * unit).toPrecision(12));
  return { low: rounded(levels[0], Math.floor), high: rounded(levels[1], Math.ceil), step: unit };
}
