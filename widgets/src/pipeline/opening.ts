// Sends files that were dropped or chosen, each as what it is.
import { ask, type Model, send } from "../shared/connection";
import { upload } from "./upload";

export interface Opening {
  /** The folder that the files are from, of which only the images are wanted. */
  folder?: string;
  /** The node that they were dropped on. */
  target?: string | null;
  /** A model follows the target or the selection, and does not replace the pipeline. */
  joins?: boolean;
  /** A model is for the Compare tab. */
  compares?: boolean;
}

const isModel = (file: File) => /\.tflite$/i.test(file.name);
const isGraph = (file: File) => isModel(file) || /\.json$/i.test(file.name);
const isLabels = (file: File) => /\.(txt|csv|labels|names)$/i.test(file.name);

async function filesIn(folder: FileSystemDirectoryEntry): Promise<File[]> {
  const [reader, entries] = [folder.createReader(), [] as FileSystemEntry[]];
  for (;;) {
    const more = await new Promise<FileSystemEntry[]>((...ends) => reader.readEntries(...ends));
    if (more.length === 0) break;
    entries.push(...more);
  }
  const own = entries.filter((entry) => entry.isFile) as FileSystemFileEntry[];
  return Promise.all(own.map((entry) => new Promise<File>((...ends) => entry.file(...ends))));
}

export async function droppedFiles(
  data: DataTransfer,
): Promise<{ files: File[]; folder?: string }> {
  const entries = [...data.items].map((item) => item.webkitGetAsEntry());
  const folder = entries.find((entry) => entry?.isDirectory) as
    | FileSystemDirectoryEntry
    | undefined;
  return folder
    ? { files: await filesIn(folder), folder: folder.name }
    : { files: [...data.files] };
}

type Progress = (share: number | null) => void;

async function openAlbum(model: Model, files: File[], how: Opening, onProgress: Progress) {
  const sizes = files.map((file) => [file.name, file.size]);
  const about = { title: how.folder ?? "the dropped files", sizes, target: how.target ?? null };
  const wanted = (await ask<string[] | null>(model, "expect_album", about)) ?? [];
  for (const [done, name] of wanted.entries()) {
    onProgress(done / wanted.length);
    await upload(model, files.find((file) => file.name === name) as File, "upload_page");
  }
  send(model, "open_album");
}

export async function openFiles(model: Model, files: File[], how: Opening, onProgress: Progress) {
  const { folder, target = null, joins = false, compares = false } = how;
  const [graphs, labels] = folder ? [[], []] : [files.filter(isGraph), files.filter(isLabels)];
  const data = files.filter((file) => !graphs.includes(file) && !labels.includes(file));
  // Of two models, the smaller is likely the quantised one, whose errors are to be found.
  graphs.sort((a, b) => a.size - b.size);
  const canCompare = model.get("_kind") === "lab";
  const rival = compares || (canCompare && graphs.length > 1) ? graphs.pop() : undefined;
  const open = (file: File, joins = false) =>
    upload(model, file, "upload", { target, joins }, onProgress);
  try {
    // A model goes first, since labels need it.
    for (const file of graphs) await open(file, joins && isModel(file) && !rival);
    for (const file of labels) await open(file);
    if (folder || data.length > 1) await openAlbum(model, data, how, onProgress);
    else if (data[0]) await open(data[0]);
    if (rival) await upload(model, rival, "upload_rival", {}, onProgress);
  } finally {
    onProgress(null);
  }
}
