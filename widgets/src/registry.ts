import type { ComponentType } from "react";
import type { Model } from "./shared/connection";

/** The component for each Python view, by its `_kind`. */
export const VIEWS: Record<string, ComponentType<{ model: Model }>> = {};
