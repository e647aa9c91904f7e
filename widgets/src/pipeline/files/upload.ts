import { ask } from "../../shared/connection";
import type { PipelineModel } from "../messages";

// Jupyter closes its socket on a message of more than 10 MB.
export const PIECE_BYTES = 2 ** 21;

export interface Given {
  file: File;
  /** The folder that it was dropped or chosen in. */
  folder: string | null;
}

export const loose = (files: Iterable<File>): Given[] =>
  Array.from(files, (file) => ({ file, folder: null }));

/** Sends the files that Python wants, in pieces. Resolves to their key, or null if refused. */
export async function upload(
  model: PipelineModel,
  given: Given[],
  onProgress: (share: number) => void = () => {},
): Promise<number | null> {
  const key = Math.random();
  const files = given.map(({ file: { name, size }, folder }) => ({ name, size, folder }));
  const wanted = await ask(model, "start_upload", { key, files });
  if (!wanted) return null;
  const total = wanted.reduce((sum, index) => sum + (files[index]?.size ?? 0), 0);
  let sent = 0;
  for (const index of wanted) {
    const { file } = given[index] as Given;
    for (let offset = 0; offset < file.size; offset += PIECE_BYTES) {
      onProgress(sent / total);
      const piece = await file.slice(offset, offset + PIECE_BYTES).arrayBuffer();
      sent += piece.byteLength;
      await ask(model, "upload", { key, index }, [piece]);
    }
  }
  return key;
}
