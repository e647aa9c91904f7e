// What a page reload and a kernel restart need from JupyterLab itself.
import type { AnyModel } from "./connection";

export const LAST_PAUSE_MILLISECONDS = 150;

const WIDGET = "application/vnd.jupyter.widget-view+json";

interface Outputs {
  toJSON(): { data?: Record<string, { model_id: string }> }[];
  set(index: number, output: object): void;
}

type Listener = (kernel: unknown, status: string) => unknown;

/** JupyterLab's manager of a notebook's widgets. */
type Manager = AnyModel["widget_manager"] & {
  kernel?: {
    status: string;
    statusChanged: Record<"connect" | "disconnect", (listener: Listener) => void>;
  };
  has_model(id: string): boolean;
  context?: { model: { dirty: boolean; cells: Iterable<{ outputs?: Outputs }> } };
};

/** Tells the kernel's status, now and whenever it changes. Returns what stops that. */
export function onKernelStatus(model: AnyModel, hear: (status: string) => void): () => void {
  const { kernel } = model.widget_manager as Manager;
  const listener: Listener = (_, status) => hear(status);
  kernel?.statusChanged.connect(listener);
  if (kernel?.status === "busy") hear(kernel.status);
  return () => kernel?.statusChanged.disconnect(listener);
}

/**
 * After a reload, ipywidgets polls 2 s for an output's model, and does not look again after its last
 * pause. If the models arrive in that pause, it says "model not found" until this draws them again.
 */
export async function showIfMissed(model: AnyModel) {
  const manager = model.widget_manager as Manager;
  const notebook = manager.context?.model;
  const empty = [...document.querySelectorAll(".jp-OutputArea-output.jupyter-widgets")];
  if (!notebook || !empty.some((node) => node.textContent.endsWith("model not found"))) return;
  for (const { outputs } of notebook.cells) {
    for (const [index, output] of outputs?.toJSON().entries() ?? []) {
      const id = output.data?.[WIDGET]?.model_id ?? "";
      const shown = manager.has_model(id) && (await manager.get_model(id));
      // The model that a widget's script gets is a proxy, so it is known by its layout.
      if (!shown || shown.get("layout") !== model.get("layout")) continue;
      const { dirty } = notebook;
      outputs?.set(index, output);
      notebook.dirty = dirty;
    }
  }
}
