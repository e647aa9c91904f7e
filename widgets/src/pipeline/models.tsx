// The palette's last family: models, each of which follows the selected node as its layers.
import { useRef, useState } from "react";
import { ask, type Model, send } from "../shared/connection";
import { useTrait } from "../shared/hooks";

export const MODELS = "Models";

export function useModels(model: Model, onFile: (file: File) => void) {
  const samples = useTrait<Record<string, string>>(model, "_samples");
  const [files, setFiles] = useState<string[]>([]);
  const input = useRef<HTMLInputElement>(null);
  const entry = (name: string, add: () => void) => {
    const summary = "Adds this model after the selected node";
    return { name, family: MODELS, summary, parameters: [], add };
  };
  return {
    entries: [
      entry("Choose a .tflite…", () => input.current?.click()),
      ...files
        .filter((path) => /\.tflite$/i.test(path))
        .map((path) => entry(path, () => send(model, "open", { path, joins: true }))),
      ...Object.entries(samples).map(([name, title]) =>
        entry(title, () => send(model, "sample", { name, joins: true })),
      ),
    ],
    refresh: async () => setFiles((await ask<string[] | null>(model, "list")) ?? []),
    chooser: (
      <input
        ref={input}
        type="file"
        accept=".tflite"
        hidden
        onChange={({ target }) => {
          if (target.files?.[0]) onFile(target.files[0]);
          target.value = "";
        }}
      />
    ),
  };
}
