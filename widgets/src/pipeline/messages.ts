// `make widgets` writes this from armlab/ui/pipeline/view.py.
import type { Model } from "../shared/connection";
import type { Failure, LatestStill } from "../shared/messages";

export interface ClipState {
  title: string;
  frame: number;
  count: number;
  seconds: number;
  problem: string;
  sound: SoundState | null;
}

export interface Costs {
  multiplyAdds: number;
  parameters: number;
  bytesRead: number;
  bytesWritten: number;
}

export interface Entry {
  name: string;
  kind: string;
}

export interface ExampleEntry {
  name: string;
  title: string;
  summary: string;
}

export interface FolderState {
  title: string;
  names: string[];
  index: number;
}

export interface Offer {
  name: string;
  detail: string;
  missing: string | null;
}

export interface Offered {
  name: string;
  size: number;
  folder: string | null;
}

export interface Operator {
  name: string;
  family: string;
  summary: string;
  parameters: Parameter[];
}

export interface Outcome {
  status: "saved" | "exists" | "failed" | "working";
  message: string;
}

export interface Outdated {
  values: boolean;
  plan: boolean;
}

export interface Parameter {
  name: string;
  kind: "choice" | "integer" | "number" | "size" | "numbers" | "shape" | "matrix" | "padding" | "text";
  default: string | number | boolean | number[] | number[][] | null;
  optional: boolean;
  choices?: (string | number | boolean)[];
  minimum?: number;
  maximum?: number;
  step?: number;
  slider?: [number, number];
  isLevel?: boolean;
  suggested?: string | number | boolean | number[] | number[][] | null;
}

export interface PipelineNode {
  name: string;
  kind: "input" | "constant" | "operator";
  origin: string;
  position: Point | null;
  ports: Port[];
  values: Value[];
  parameters: Record<string, string | number | boolean | number[] | number[][] | null>;
  hint: string | null;
  fault: string | null;
  waiting: boolean;
}

export interface PipelineState {
  nodes: PipelineNode[];
  file: string;
  title: string;
  description: string;
  signature: string;
  signatures: string[];
  isDrawn: boolean;
  folder: FolderState | null;
  pixelRanges: PixelRangeState[];
  rawFrames: RawFrameState[];
  waitingLabels: string;
  decoder: string;
  guide: string[];
  canUndo: boolean;
  canRedo: boolean;
}

export interface PixelRangeState {
  entry: string;
  range: string;
  source: string;
  isGuess: boolean;
  choices: string[];
}

export interface Placed {
  name: string;
  foldedInto: number | null;
  partition: string | null;
  costs: Costs | null;
  backends: string[];
  refusals: [string, string][];
}

export interface Placement {
  nodes: Placed[];
  transfers: Transfer[];
}

export interface Point {
  x: number;
  y: number;
}

export interface Port {
  name: string;
  source: string | null;
  constant: string | null;
  optional: boolean;
}

export interface Progress {
  title: string;
  share: number | null;
}

export interface RawFrameState {
  input: string;
  format: string;
  choices: string[];
  unconverted: boolean;
}

export interface SoundState {
  input: string;
  rate: number;
  piece: string;
  choices: string[];
}

export interface Suggestions {
  pipeline: string;
  result: string;
  tensor: string | null;
  clip: string | null;
}

export interface Thumbnail {
  name: string;
  width: number;
  height: number;
  answer: string | null;
  range: [number, number];
}

export interface ThumbnailNews {
  pictures: Thumbnail[];
  gone: string[];
}

export interface Transfer {
  tensor: string;
  source: string;
  target: string;
  strategy: string;
  reason: string;
  bytes: number;
  nodes: (string | null)[];
  wires: [string, string][];
}

export interface Value {
  name: string;
  label: string;
  alias: string;
  colour: string;
  shape: string | null;
  dtype: string | null;
  output: string | null;
}

export interface Messages {
  state: {
    _clip: ClipState | null;
    _examples: ExampleEntry[];
    _failure: Failure | null;
    _job: Progress | null;
    _kind: string;
    _latest_still: LatestStill | null;
    _node_seconds: [string, number][];
    _notice: string;
    _offers: Offer[];
    _operators: Operator[];
    _outdated: Outdated;
    _pipeline: PipelineState;
    _placement: Placement;
    _preview_id: string;
    _raw_fields: Record<string, string>;
    _samples: Record<string, string>;
    _script: string;
    _selected: string | null;
    _stale: boolean;
    _state_since: number | null;
    _style: string;
  };
  requests: {
    add: { values: { operator: string }; answer: null };
    add_at: { values: { operator: string; x: number; y: number; others: [string, number, number][] }; answer: null };
    camera_frame: { values: { width: number; height: number }; answer: boolean };
    camera_off: { values: Record<string, never>; answer: null };
    connect: { values: { value: string | null; node: string; port: number }; answer: null };
    convert_frame: { values: { name: string }; answer: null };
    copy: { values: { names: string[] }; answer: string | null };
    decode: { values: Record<string, never>; answer: null };
    dismiss: { values: Record<string, never>; answer: null };
    dismiss_failure: { values: Record<string, never>; answer: null };
    download: { values: { what: "pipeline" | "result" | "clip"; path: string; key: number }; answer: Outcome };
    duplicate: { values: { names: string[] }; answer: string[] };
    example: { values: { name: string }; answer: null };
    frame_format: { values: { name: string; pixel_format: string }; answer: null };
    list: { values: Record<string, never>; answer: Entry[] };
    open: { values: { path: string; role?: "replace" | "follow" | "compare" | "drop" }; answer: null };
    open_beside: { values: { paths: string[]; role: "replace" | "follow" | "compare" | "drop"; target: string | null }; answer: null };
    open_upload: { values: { key: number; role: "replace" | "follow" | "compare" | "drop"; target: string | null }; answer: null };
    output: { values: { value: string; keep: boolean }; answer: null };
    paste_upload: { values: { key: number }; answer: string[] };
    piece: { values: { name: string; choice: string }; answer: null };
    pixel_range: { values: { entry: string; choice: string }; answer: null };
    place: { values: { places: [string, number, number][] }; answer: null };
    python: { values: Record<string, never>; answer: string };
    raw_field: { values: { name: string; text: string }; answer: null };
    redo: { values: Record<string, never>; answer: null };
    refusing_ports: { values: { value: string }; answer: [string, number][] };
    remove: { values: { names: string[] }; answer: null };
    sample: { values: { name: string; role?: "replace" | "follow" | "compare" | "drop" }; answer: null };
    save: { values: { what: "pipeline" | "result" | "clip"; path: string; replace: boolean }; answer: Outcome };
    seek: { values: { frame: number }; answer: null };
    select: { values: { tensor: string | null }; answer: null };
    set: { values: { node: string; name: string; value: string | number | boolean | number[] | number[][] | null; moving: boolean }; answer: null };
    signature: { values: { signature: string }; answer: null };
    start_upload: { values: { key: number; files: Offered[] }; answer: number[] };
    step_folder: { values: { by?: number; index?: number | null }; answer: null };
    stop: { values: Record<string, never>; answer: null };
    suggest: { values: Record<string, never>; answer: Suggestions };
    thumbnails: { values: Record<string, never>; answer: null };
    undo: { values: Record<string, never>; answer: null };
    upload: { values: { key: number; index: number }; answer: null };
  };
  events: {
    _clip_written: Outcome;
    _download: number;
    _thumbnails_changed: ThumbnailNews;
  };
}

export type PipelineModel = Model<Messages>;
