import type { Operator } from "./messages";

// No red, which is for faults.
const COLOURS = [
  "#b5709f",
  "#4b86c5",
  "#44aa99",
  "#b08a2e",
  "#8a72cf",
  "#5aaed1",
  "#849b3c",
  "#c9854f",
  "#5f7f9b",
  "#3f9a63",
  "#a85fc0",
  "#9b8468",
];

export function familiesOf(operators: Operator[]): string[] {
  return [...new Set(operators.map((operator) => operator.family))];
}

/** Inputs, constants and unknown operators have no family, and are gray. */
export function familyColour(operators: Operator[], family: string | undefined): string {
  const index = family === undefined ? -1 : familiesOf(operators).indexOf(family);
  return COLOURS[index % COLOURS.length] ?? "#8a919c";
}
