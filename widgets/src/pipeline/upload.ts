import { ask, type Model } from "../shared/connection";

// Jupyter closes its socket on a message of more than 10 MB.
const PIECE_BYTES = 2 ** 21;

/** Sends a file in pieces to a Python method that takes them, with `values`. */
export async function upload(
  model: Model,
  file: File,
  action: string,
  values: object = {},
  onProgress?: (share: number) => void,
) {
  const details = { key: String(Math.random()), name: file.name, size: file.size, ...values };
  let wanted = true;
  for (let offset = 0; wanted; offset += PIECE_BYTES) {
    onProgress?.(offset / Math.max(1, file.size));
    const piece = await file.slice(offset, offset + PIECE_BYTES).arrayBuffer();
    wanted = await ask<boolean>(model, action, details, [piece]);
  }
}
