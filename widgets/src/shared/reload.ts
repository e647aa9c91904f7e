// What a page reload and a kernel restart need from JupyterLab itself.
import type { AnyModel } from "./connection";
import type { LatestStill, SharedModel } from "./messages";

export const LAST_PAUSE_MILLISECONDS = 150;

const WIDGET = "application/vnd.jupyter.widget-view+json";

interface Output {
  data?: Record<string, { model_id: string }>;
  metadata?: { armlab_still?: string };
}

interface Outputs {
  toJSON(): Output[];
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
  context?: { path: string; model: { dirty: boolean; cells: Iterable<{ outputs?: Outputs }> } };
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
 * Jupyter updates an output only in the page that ran its cell. So after a reload, this writes the
 * view's latest still into the notebook, whether or not the view is on screen.
 */
export function followStill(model: SharedModel) {
  const write = () => {
    const latest = model.get("_latest_still") as LatestStill | null;
    if (!latest) return;
    for (const { outputs } of (model.widget_manager as Manager).context?.model.cells ?? []) {
      for (const [index, output] of outputs?.toJSON().entries() ?? []) {
        if (output.metadata?.armlab_still !== latest.id) continue;
        if (String(output.data?.["image/png"]) === latest.png) continue;
        const data = { ...output.data, "image/png": latest.png };
        const metadata = { ...output.metadata, "image/png": { width: latest.width } };
        outputs?.set(index, { ...output, data, metadata });
      }
    }
  };
  model.on("change:_latest_still", write);
  write();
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

/** From the server's root. */
export function notebookPath(model: AnyModel): string {
  return (model.widget_manager as Manager).context?.path ?? "";
}
