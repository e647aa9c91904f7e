// Files that are dragged onto the Lab, from the desktop or from JupyterLab's own browser.
import type { Given } from "./upload";

export async function entriesIn(folder: FileSystemDirectoryEntry): Promise<FileSystemEntry[]> {
  const [reader, entries] = [folder.createReader(), [] as FileSystemEntry[]];
  for (;;) {
    const more = await new Promise<FileSystemEntry[]>((...ends) => reader.readEntries(...ends));
    if (more.length === 0) return entries;
    entries.push(...more);
  }
}

async function filesIn(folder: FileSystemDirectoryEntry): Promise<Given[]> {
  const entries = await entriesIn(folder);
  const own = entries.filter((entry) => entry.isFile) as FileSystemFileEntry[];
  const files = await Promise.all(own.map((each) => new Promise<File>((...e) => each.file(...e))));
  return files.map((file) => ({ file, folder: folder.name }));
}

export async function droppedFiles(data: DataTransfer): Promise<Given[]> {
  // The items can be read only until the first wait.
  const parts = [...data.items].map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    if (entry?.isDirectory) return filesIn(entry as FileSystemDirectoryEntry);
    return file ? [{ file, folder: null }] : [];
  });
  return (await Promise.all(parts)).flat();
}

/** The way from a notebook to a file. Both are given from the server's root. */
export function pathFrom(notebook: string, path: string): string {
  const [from, to] = [notebook.split("/").slice(0, -1), path.split("/")];
  while (from.length > 0 && from[0] === to[0]) {
    from.shift();
    to.shift();
  }
  return [...from.map(() => ".."), ...to].join("/") || ".";
}

const PATHS = "application/x-jupyter-icontents";

interface LuminoDrag extends Event {
  mimeData: { getData(type: string): string[] | undefined };
  dropAction: string;
  proposedAction: string;
}

/** JupyterLab drags with events of its own. Returns what stops listening. */
export function onBrowserDrag(
  element: HTMLElement,
  onAbove: (above: boolean) => void,
  onDrop: (paths: string[], under: Element) => void,
): () => void {
  const listening = new AbortController();
  function listener(event: LuminoDrag) {
    const paths = event.mimeData.getData(PATHS);
    if (!paths) return;
    event.preventDefault();
    event.stopPropagation(); // or the file would open in a tab
    event.dropAction = event.proposedAction;
    onAbove(event.type === "lm-dragenter" || event.type === "lm-dragover");
    if (event.type === "lm-drop") onDrop(paths, event.target as Element);
  }
  for (const type of ["lm-dragenter", "lm-dragover", "lm-dragleave", "lm-drop"]) {
    element.addEventListener(type, listener as EventListener, { signal: listening.signal });
  }
  return () => listening.abort();
}
