// Hands files to Python, which knows what each is.
import { createContext, useEffect, useState } from "react";
import { ask, type Values } from "../../shared/connection";
import type { Entry, Messages, PipelineModel } from "../messages";
import { type Given, upload } from "./upload";

export type Role = Values<Messages, "open_upload">["role"];

/** `target` is the node that they were dropped on. */
export type Opener = (files: Given[], role: Role, target?: string | null) => Promise<void>;

export const OpenFiles = createContext<Opener>(async () => {});

/** Also gives the share that has been uploaded, while there is an upload. */
export function useOpener(model: PipelineModel): [Opener, number | null] {
  const [progress, setProgress] = useState<number | null>(null);
  const open: Opener = async (files, role, target = null) => {
    try {
      const key = files.length > 0 ? await upload(model, files, setProgress) : null;
      if (key !== null) await ask(model, "open_upload", { key, role, target });
    } finally {
      setProgress(null);
    }
  };
  return [open, progress];
}

/** What the notebook's folder holds, and a way to look again. */
export function useEntries(model: PipelineModel): [Entry[], () => void] {
  const [entries, setEntries] = useState<Entry[]>([]);
  const refresh = () => void ask(model, "list").then((found) => setEntries(found ?? []));
  useEffect(() => void ask(model, "list").then((found) => setEntries(found ?? [])), [model]);
  return [entries, refresh];
}
