import "./shared/theme.css";
import "./shared/controls.css";
import { createRoot } from "react-dom/client";
import { stateOf } from "./shared/connection";
import { Framed, Waiting } from "./shared/frame";
import type { SharedModel } from "./shared/messages";
import { onKernelStatus } from "./shared/reload";

const MODIFIERS = new Set(["Shift", "Control", "Alt", "Meta"]);

/** The notebook would take `d d` as "delete this cell". Only saving may reach it. */
function keepKeyInside(event: KeyboardEvent) {
  const saves = (event.ctrlKey || event.metaKey) && event.key === "s";
  if (!saves && !MODIFIERS.has(event.key)) event.stopPropagation();
}

/** Draws a widget into `element`, and returns what removes it again. */
export function mount(model: SharedModel, element: HTMLElement): () => void {
  const frame = document.createElement("div");
  frame.className = "al-root";
  frame.tabIndex = 0;
  frame.dataset.view = stateOf(model, "_kind");
  frame.dataset.lmSuppressShortcuts = "true";
  frame.dataset.jpSuppressContextMenu = "true";
  frame.addEventListener("keydown", keepKeyInside);
  element.append(frame);
  const root = createRoot(frame);
  root.render(
    <>
      <Framed model={model} />
      <Waiting model={model} />
    </>,
  );
  const stopWatching = onKernelStatus(model, (status) => status.endsWith("restarting") && remove());
  // With the frame gone, the view's still picture shows, and says to run the cell again.
  function remove() {
    stopWatching();
    root.unmount();
    frame.remove();
  }
  return remove;
}
