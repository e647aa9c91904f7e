import type { Setting } from "./ParameterForm";

/** A line for each row, with the columns aligned on the right. */
export function writeMatrix(value: Setting): string {
  if (!Array.isArray(value) || !value.every(Array.isArray)) return String(value ?? "");
  const rows = (value as number[][]).map((row) => row.map(String));
  const width = (column: number) => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows.map((row) => row.map((cell, j) => cell.padStart(width(j))).join("  ")).join("\n");
}

/** Rows end at a line break, a semicolon or a bracket, so Python's lists can be pasted. */
export function parseMatrix(text: string): Setting {
  const rows = text
    .split(/[\n;\])]/)
    .map((line) => line.split(/[\s,([]+/).filter(Boolean))
    .filter((row) => row.length)
    .map((row) => row.map(fraction));
  if (!rows.length) return null;
  return rows.flat().every(Number.isFinite) ? rows : text;
}

/** Kernels are often written as 1/9. */
function fraction(cell: string): number {
  const [above, below = "1", ...more] = cell.split("/");
  return above && !more.length ? Number(above) / Number(below) : Number.NaN;
}
