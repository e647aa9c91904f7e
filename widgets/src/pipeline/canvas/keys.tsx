// The canvas's keys, and the help that lists them.
import { Fragment, type KeyboardEvent } from "react";
import type { Point } from "../messages";

export const NUDGES: Record<string, Point> = {
  ArrowLeft: { x: -16, y: 0 },
  ArrowRight: { x: 16, y: 0 },
  ArrowUp: { x: 0, y: -16 },
  ArrowDown: { x: 0, y: 16 },
};

const COMMANDS = {
  "Ctrl+a": "all",
  "Ctrl+c": "copy",
  "Ctrl+x": "cut",
  "Ctrl+v": "paste",
  "Ctrl+d": "duplicate",
  "Ctrl+f": "find",
  "/": "find",
  delete: "delete",
  backspace: "delete",
  escape: "none",
  l: "arrange",
  "0": "fit",
  "+": "zoomIn",
  "=": "zoomIn",
  "-": "zoomOut",
  "?": "help",
} as const;

export function commandOf({ key, ctrlKey, metaKey }: Stroke) {
  const stroke = (ctrlKey || metaKey ? "Ctrl+" : "") + key.toLowerCase();
  return Object.entries(COMMANDS).find(([each]) => each === stroke)?.[1];
}

const ANYWHERE = ["delete", "copy", "cut", "paste", "duplicate"] as const;

export type EditCommand = (typeof ANYWHERE)[number];

export const isEdit = (command?: string): command is EditCommand =>
  ANYWHERE.some((each) => each === command);

type Stroke = Pick<KeyboardEvent, "key" | "ctrlKey" | "metaKey" | "shiftKey">;

/**
 * What a key does outside the canvas. `text` is that of the focused field, if one has the focus:
 * it keeps its own keys, but an empty one has nothing to undo or delete.
 */
export function actionOf(stroke: Stroke, text: string | null) {
  if (text) return null;
  const key = stroke.key.toLowerCase();
  if ((stroke.ctrlKey || stroke.metaKey) && (key === "z" || key === "y")) {
    return key === "z" && !stroke.shiftKey ? "undo" : "redo";
  }
  if (text === "") return key === "delete" ? "delete" : null;
  if (key === "[" || key === "]") return key === "[" ? "previous" : "next";
  const command = commandOf(stroke);
  return isEdit(command) ? command : null;
}

const HELP: [keys: string[], does: string][] = [
  [["Tab", "Enter"], "Go to a node, and select it"],
  [["Shift+click", "Shift+drag"], "Select several nodes"],
  [["Ctrl+A", "Esc"], "Select all, or one again"],
  [["←", "↑", "→", "↓"], "Move the nodes"],
  [["Ctrl+C", "Ctrl+X", "Ctrl+V"], "Copy, cut, paste"],
  [["Ctrl+D"], "Duplicate"],
  [["Delete"], "Delete the nodes or the wire"],
  [["Ctrl+Z", "Ctrl+Shift+Z"], "Undo, redo"],
  [["Ctrl+F", "/"], "Find a node"],
  [["L"], "Lay the nodes out"],
  [["+", "−", "0"], "Zoom in, zoom out, fit"],
  [["[", "]"], "Previous and next image"],
  [["?"], "Show or hide this help"],
];

export function KeyboardHelp() {
  const control = navigator.userAgent.includes("Mac") ? "⌘" : "Ctrl";
  return (
    <section className="al-help" aria-label="Keys">
      {HELP.map(([keys, does]) => (
        <Fragment key={does}>
          <span>
            {keys.map((key) => (
              <kbd key={key}>{key.replace("Ctrl", control)}</kbd>
            ))}
          </span>
          <span>{does}</span>
        </Fragment>
      ))}
    </section>
  );
}
