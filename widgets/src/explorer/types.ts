import type { Parameter } from "../pipeline/messages";
import type { Setting } from "../pipeline/ParameterForm";
import type { Bitmap } from "../shared/bitmap";

export type Point = [plane: number, row: number, column: number];
/** Top, right, bottom and left. */
export type Sides = [number, number, number, number];

export interface Definition {
  name: string;
  about: string[];
  parameters: Parameter[];
  types: string[];
  sources: string[];
}

export interface Controls {
  values: Record<string, Setting>;
  type: string;
  channels: number | null;
  source: string;
  padsMemory: boolean;
  kernels: string[];
  fault: string;
}

export interface Cell {
  point: Point;
  /** "outside" is beyond the edge as the operator sees it; "memory" is memory padding. */
  kind: "value" | "invalid" | "outside" | "memory";
  text: string;
  exact?: string;
  shade?: number;
  marked?: boolean;
}

export interface Grid {
  label: string;
  rows: number[];
  columns: number[];
  cells: Cell[][];
}

export interface Sheet {
  name: string;
  colour: string;
  summary: string;
  quantization: string | null;
  memory: string;
  lengths: Point;
  planes: Grid[];
}

export type Picture = Bitmap & { name: string };

export interface Source {
  name: string;
  value: string;
  colour?: string;
  address?: string;
  offset?: string;
}

export interface Stage {
  title: string;
  result: string;
  /** How many more elements the same primitive worked out. */
  others: number;
  rows: { elements: Source[]; working: string }[];
  moreRows: number;
  lines: [what: string, numbers: string][];
  moreLines: number;
}

export interface Trace {
  element: string;
  kernel: string;
  worked?: string;
  verdict: "same" | "order" | "differs" | "none";
  reason?: string;
  stages: Stage[];
}

export interface Focus {
  output: number;
  point: Point;
}

export interface Board {
  inputs: Sheet[];
  outputs: Sheet[];
  focus: Focus;
  padding: { grid: Grid; memory: Sides; operator: Sides } | null;
  trace: Trace | null;
}
