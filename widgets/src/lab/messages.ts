// `make widgets` writes this from armlab/ui/lab/view.py.
import type { Model } from "../shared/connection";
import type { ClipState, Entry, ExampleEntry, Offer, Offered, Operator, Outcome, Outdated, PipelineState, Placement, Progress, Suggestions, ThumbnailNews } from "../pipeline/messages";
import type { Failure, LatestStill } from "../shared/messages";

export interface Choices {
  target?: string;
  backend?: string;
  threads?: number;
  optimize?: "speed" | "memory";
}

export interface Figures {
  seconds: number | null;
  timing: string;
  bytes: string;
  note: string;
  notRun: number;
}

export interface Options {
  target: string;
  targets: string[];
  whyNotLive: string;
  whyNoSteps: string;
  backend: string;
  threads: number;
  optimize: "speed" | "memory";
  backends: Record<string, string>;
  isDelegate: boolean;
  mostThreads: number;
  rival: string;
  canRun: boolean;
}

export interface Messages {
  state: {
    _clip: ClipState | null;
    _examples: ExampleEntry[];
    _failure: Failure | null;
    _figures: Figures | null;
    _is_live: boolean;
    _job: Progress | null;
    _kind: string;
    _latest_still: LatestStill | null;
    _node_seconds: [string, number][];
    _notice: string;
    _offers: Offer[];
    _operators: Operator[];
    _options: Options;
    _outdated: Outdated;
    _panel_ids: Record<"Memory" | "Footprint" | "Profile" | "Quantise" | "Compare" | "Trace" | "Code" | "Microscope" | "Delegate", string>;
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
    _tab: "Memory" | "Footprint" | "Profile" | "Quantise" | "Compare" | "Trace" | "Code" | "Microscope" | "Delegate";
  };
  requests: {
    add: { values: { operator: string }; answer: null };
    add_at: { values: { operator: string; x: number; y: number; others: [string, number, number][] }; answer: null };
    board: { values: { host: string }; answer: null };
    camera_frame: { values: { width: number; height: number }; answer: boolean };
    camera_off: { values: Record<string, never>; answer: null };
    compare_backend: { values: { backend: string }; answer: null };
    connect: { values: { value: string | null; node: string; port: number }; answer: null };
    convert_frame: { values: { name: string }; answer: null };
    copy: { values: { names: string[] }; answer: string | null };
    decode: { values: Record<string, never>; answer: null };
    devices: { values: Record<string, never>; answer: null };
    dismiss: { values: Record<string, never>; answer: null };
    dismiss_failure: { values: Record<string, never>; answer: null };
    download: { values: { what: "pipeline" | "result" | "clip"; path: string; key: number }; answer: Outcome };
    duplicate: { values: { names: string[] }; answer: string[] };
    example: { values: { name: string }; answer: null };
    export: { values: { folder: string; name: string }; answer: Outcome };
    frame_format: { values: { name: string; pixel_format: string }; answer: null };
    hint: { values: { node: string; backend: string | null }; answer: null };
    list: { values: Record<string, never>; answer: Entry[] };
    live: { values: { live: boolean }; answer: null };
    open: { values: { path: string; role?: "replace" | "follow" | "compare" | "drop" }; answer: null };
    open_beside: { values: { paths: string[]; role: "replace" | "follow" | "compare" | "drop"; target: string | null }; answer: null };
    open_upload: { values: { key: number; role: "replace" | "follow" | "compare" | "drop"; target: string | null }; answer: null };
    options: { values: Choices; answer: null };
    output: { values: { value: string; keep: boolean }; answer: null };
    paste_upload: { values: { key: number }; answer: string[] };
    piece: { values: { name: string; choice: string }; answer: null };
    pixel_range: { values: { entry: string; choice: string }; answer: null };
    place: { values: { places: [string, number, number][] }; answer: null };
    play: { values: { live: boolean }; answer: null };
    python: { values: Record<string, never>; answer: string };
    raw_field: { values: { name: string; text: string }; answer: null };
    redo: { values: Record<string, never>; answer: null };
    refusing_ports: { values: { value: string }; answer: [string, number][] };
    remove: { values: { names: string[] }; answer: null };
    run: { values: Record<string, never>; answer: null };
    sample: { values: { name: string; role?: "replace" | "follow" | "compare" | "drop" }; answer: null };
    save: { values: { what: "pipeline" | "result" | "clip"; path: string; replace: boolean }; answer: Outcome };
    seek: { values: { frame: number }; answer: null };
    select: { values: { tensor: string | null }; answer: null };
    set: { values: { node: string; name: string; value: string | number | boolean | number[] | number[][] | null; moving: boolean }; answer: null };
    shown: { values: { shown: boolean }; answer: null };
    signature: { values: { signature: string }; answer: null };
    start_upload: { values: { key: number; files: Offered[] }; answer: number[] };
    step: { values: Record<string, never>; answer: null };
    step_folder: { values: { by?: number; index?: number | null }; answer: null };
    stop: { values: Record<string, never>; answer: null };
    suggest: { values: Record<string, never>; answer: Suggestions };
    tab: { values: { tab: "Memory" | "Footprint" | "Profile" | "Quantise" | "Compare" | "Trace" | "Code" | "Microscope" | "Delegate" }; answer: null };
    targets: { values: Record<string, never>; answer: null };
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

export type LabModel = Model<Messages>;
