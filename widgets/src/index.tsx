import "./shared/theme.css";
import "./shared/controls.css";
import { createRoot } from "react-dom/client";
import { VIEWS } from "./registry";
import type { Model } from "./shared/connection";
import { onRestart } from "./shared/reload";

const MODIFIERS = new Set(["Shift", "Control", "Alt", "Meta"]);

/** The notebook would take `d d` as "delete this cell". Only saving may reach it. */
function keepKeyInside(event: KeyboardEvent) {
  const saves = (event.ctrlKey || event.metaKey) && event.key === "s";
  if (!saves && !MODIFIERS.has(event.key)) event.stopPropagation();
}

/** Draws a widget into `element`, and returns what removes it again. */
export function mount(model: Model, element: HTMLElement): () => void {
  const kind = model.get("_kind") as string;
  const View = VIEWS[kind];
  if (!View) throw new Error(`armlab has no view called ${kind}`);
  const frame = document.createElement("div");
  frame.className = "al-root";
  frame.tabIndex = 0;
  frame.dataset.view = kind;
  frame.dataset.lmSuppressShortcuts = "true";
  frame.dataset.jpSuppressContextMenu = "true";
  frame.addEventListener("keydown", keepKeyInside);
  element.append(frame);
  const root = createRoot(frame);
  root.render(<View model={model} />);
  const stopWatching = onRestart(model, remove);
  // With the frame gone, the view's still picture shows, and says to run the cell again.
  function remove() {
    stopWatching();
    root.unmount();
    frame.remove();
  }
  return remove;
}
