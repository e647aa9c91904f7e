import type { ComponentType } from "react";
import { BytesView } from "./bytes/BytesView";
import { CodeView } from "./code/CodeView";
import { CompareView } from "./compare/CompareView";
import { DelegateView } from "./delegate/DelegateView";
import { EvaluationView } from "./evaluation/EvaluationView";
import { Explorer } from "./explorer/Explorer";
import { FootprintView } from "./footprint/FootprintView";
import { Lab } from "./lab/Lab";
import { MemoryView } from "./memory/MemoryView";
import { Microscope } from "./microscope/Microscope";
import { Pipeline } from "./pipeline/Pipeline";
import { Preview } from "./preview/Preview";
import { ProfileView } from "./profile/ProfileView";
import { QuantizeView } from "./quantize/QuantizeView";
import type { Model } from "./shared/connection";
import { TraceView } from "./trace/TraceView";

/** The component for each Python view, by its `_kind`. */
export const VIEWS: Record<string, ComponentType<{ model: Model<never> }>> = {
  bytes: BytesView,
  code: CodeView,
  compare: CompareView,
  delegate: DelegateView,
  evaluation: EvaluationView,
  explorer: Explorer,
  footprint: FootprintView,
  lab: Lab,
  memory: MemoryView,
  microscope: Microscope,
  pipeline: Pipeline,
  preview: Preview,
  profile: ProfileView,
  quantize: QuantizeView,
  trace: TraceView,
};
