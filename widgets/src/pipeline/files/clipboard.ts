// Copied nodes wait in the browser's own storage, so that a Lab in any notebook can paste them.
import { ask } from "../../shared/connection";
import type { PipelineModel } from "../messages";
import { loose, upload } from "./upload";

const STORE = "clipboard";

const done = <T>(request: IDBRequest<T>) =>
  new Promise<T>((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

async function inStore<T>(use: (store: IDBObjectStore) => IDBRequest<T>): Promise<T> {
  const opening = indexedDB.open("armlab");
  opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
  const database = await done(opening);
  try {
    return await done(use(database.transaction(STORE, "readwrite").objectStore(STORE)));
  } finally {
    database.close();
  }
}

let copying: Promise<unknown> = Promise.resolve();

export function copyNodes(model: PipelineModel, names: string[]) {
  copying = ask(model, "copy", { names }).then(
    (text) => text && inStore((store) => store.put(text, "nodes")),
  );
}

/** Resolves to the new nodes' names. */
export async function pasteNodes(model: PipelineModel): Promise<string[] | null> {
  await copying;
  const text: string = (await inStore((store) => store.get("nodes"))) ?? "";
  const key = await upload(model, loose([new File([text], "copied nodes")]));
  return key === null ? null : ask(model, "paste_upload", { key });
}
