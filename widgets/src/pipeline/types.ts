export interface Point {
  x: number;
  y: number;
}

export type Setting = string | number | boolean | number[] | number[][] | null;

export interface Parameter {
  name: string;
  kind:
    | "choice"
    | "integer"
    | "number"
    | "size"
    | "numbers"
    | "shape"
    | "matrix"
    | "padding"
    | "text";
  default: Setting;
  optional: boolean;
  choices?: (string | number | boolean)[];
  minimum?: number;
  maximum?: number;
  step?: number;
  slider?: [number, number];
  suggested?: Setting;
}

export interface Operator {
  name: string;
  family: string;
  summary: string;
  parameters: Parameter[];
}

/** A tensor that a node gives. Its shape and type are null while the node cannot run. */
export interface Value {
  name: string;
  label: string;
  colour: string;
  shape: string | null;
  dtype: string | null;
  /** The name under which the pipeline returns it, if it does. */
  output: string | null;
}

export interface Port {
  name: string;
  source: string | null;
  /** The shape or the one value of a constant, which is drawn inside the node, with no wire. */
  constant: string | null;
  optional: boolean;
}

export interface PipelineNode {
  name: string;
  kind: "input" | "constant" | "operator";
  /** An operator's name, where an input's data came from, or a constant's one value. */
  origin: string;
  position: Point | null;
  ports: Port[];
  values: Value[];
  parameters: Record<string, Setting>;
  /** The back end that is asked first for it. */
  hint: string | null;
  fault: string | null;
  /** Its fault is only that a node before it has one. */
  waiting: boolean;
}

export interface PipelineState {
  nodes: PipelineNode[];
  /** What a model's author calls it and says about it. */
  title: string;
  description: string;
  isNetwork: boolean;
  /** The folder of images that the input steps through. */
  album: { title: string; names: string[]; index: number } | null;
  /** The inputs that hold raw YUV frames, which nothing converts. */
  unconverted: [input: string, format: string][];
  canUndo: boolean;
  canRedo: boolean;
}
