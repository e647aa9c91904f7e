import type { ComponentType } from "react";
import { Lab } from "./lab/Lab";
import { Pipeline } from "./pipeline/Pipeline";
import { Preview } from "./preview/Preview";
import type { Model } from "./shared/connection";

/** The component for each Python view, by its `_kind`. */
export const VIEWS: Record<string, ComponentType<{ model: Model }>> = {
  lab: Lab,
  pipeline: Pipeline,
  preview: Preview,
};
