// Sends a folder of samples to Python, with its subfolders, since those may be its classes.
import { entriesIn } from "../pipeline/files/drops";
import { PIECE_BYTES } from "../pipeline/files/upload";
import { ask } from "../shared/connection";
import type { QuantizeModel } from "./messages";

export interface Sample {
  file: File;
  path: string;
}

const MOST_PIECES = 200; // in one message

async function filesUnder(entry: FileSystemEntry): Promise<Sample[]> {
  if (entry.name.startsWith(".")) return [];
  if (entry.isDirectory) {
    const entries = await entriesIn(entry as FileSystemDirectoryEntry);
    return (await Promise.all(entries.map(filesUnder))).flat();
  }
  const file = await new Promise<File>((...ends) => (entry as FileSystemFileEntry).file(...ends));
  return [{ file, path: entry.fullPath.slice(1) }];
}

export async function droppedSamples(data: DataTransfer): Promise<Sample[]> {
  const entries = [...data.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  return (await Promise.all(entries.map(filesUnder))).flat();
}

/** Many small files go in one message, and a large one in several. */
export async function uploadSamples(
  model: QuantizeModel,
  samples: Sample[],
  onProgress: (share: number) => void,
) {
  const key = Math.random();
  const files = samples.map(({ file, path }) => ({ path, size: file.size }));
  if (!(await ask(model, "start_upload", { key, files }))) return;
  let [indices, pieces, bytes] = [[] as number[], [] as Blob[], 0];
  async function flush() {
    const buffers = await Promise.all(pieces.map((piece) => piece.arrayBuffer()));
    const isTaken = buffers.length === 0 || (await ask(model, "upload", { key, indices }, buffers));
    [indices, pieces, bytes] = [[], [], 0];
    return isTaken;
  }
  for (const [index, { file }] of samples.entries()) {
    for (let offset = 0; offset < file.size; offset += PIECE_BYTES) {
      const piece = file.slice(offset, offset + PIECE_BYTES);
      indices.push(index);
      pieces.push(piece);
      bytes += piece.size;
      if (bytes < PIECE_BYTES && pieces.length < MOST_PIECES) continue;
      onProgress(index / samples.length);
      if (!(await flush())) return;
    }
  }
  if (await flush()) await ask(model, "use_upload", { key });
}
