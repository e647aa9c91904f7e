import "./shared/theme.css";
import "./shared/controls.css";
import { createRoot } from "react-dom/client";
import { stateOf } from "./shared/connection";
import { Framed, Waiting } from "./shared/frame";
import type { SharedModel } from "./shared/messages";
import { onKernelStatus } from "./shared/reload";

const MODIFIERS = new Set(["Shift", "Control", "Alt", "Meta"]);

/** The notebook would take `d d` as "delete this cell". Only saving may reach it. */
function keepKeysInside(frame: HTMLElement) {
  frame.dataset.lmSuppressShortcuts = "true";
  // Notebook 7 matches its shortcuts on the focused element, before it looks at the frame.
  frame.addEventListener("focusin", ({ target }) => {
    (target as Element).setAttribute("data-lm-suppress-shortcuts", "true");
  });
  frame.addEventListener("keydown", (event) => {
    if (!MODIFIERS.has(event.key)) event.stopPropagation();
    if ((event.ctrlKey || event.metaKey) && event.key === "s") {
      event.preventDefault();
      frame.parentElement?.dispatchEvent(new KeyboardEvent("keydown", event));
    }
  });
}

/** Draws a widget into `element`, and returns what removes it again. */
export function mount(model: SharedModel, element: HTMLElement): () => void {
  const frame = document.createElement("div");
  frame.className = "al-root";
  frame.tabIndex = 0;
  frame.dataset.view = stateOf(model, "_kind");
  frame.dataset.jpSuppressContextMenu = "true";
  keepKeysInside(frame);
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
