import type { Operator } from "./types";

const COLOURS = ["#4477aa", "#cc6677", "#44aa99", "#b08a2e", "#9467bd", "#6699cc", "#999933"];

export function familiesOf(operators: Operator[]): string[] {
  return [...new Set(operators.map((operator) => operator.family))];
}

/** Inputs, constants and unknown operators have no family, and are gray. */
export function familyColour(operators: Operator[], family: string | undefined): string {
  const index = family === undefined ? -1 : familiesOf(operators).indexOf(family);
  return COLOURS[index % COLOURS.length] ?? "#8a919c";
}
