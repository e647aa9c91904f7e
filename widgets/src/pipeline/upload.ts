import { ask, type Model } from "../shared/connection";

// Jupyter closes its socket on a message of more than 10 MB.
const PIECE_BYTES = 2 ** 21;

/** Sends a file to Python in pieces. `target` is the node that it was dropped on, if any. */
export async function upload(
  model: Model,
  file: File,
  target: string | null,
  onProgress: (share: number) => void,
) {
  const details = { key: String(Math.random()), name: file.name, size: file.size, target };
  let wanted = true;
  for (let offset = 0; wanted; offset += PIECE_BYTES) {
    onProgress(offset / Math.max(1, file.size));
    const piece = await file.slice(offset, offset + PIECE_BYTES).arrayBuffer();
    wanted = await ask<boolean>(model, "upload", details, [piece]);
  }
}
