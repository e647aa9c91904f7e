// The palette's last family: models, each of which follows the selected node as its layers.
import { useRef } from "react";
import { send } from "../shared/connection";
import { useTrait } from "../shared/hooks";
import { Chooser } from "./files/Chooser";
import { useEntries } from "./files/opening";
import type { PipelineModel } from "./messages";

export const MODELS = "Models";

export function useModels(model: PipelineModel) {
  const samples = useTrait(model, "_samples");
  const [files, refresh] = useEntries(model);
  const chooser = useRef<HTMLInputElement>(null);
  const entry = (name: string, add: () => void) => {
    const summary = "Adds this model after the selected node";
    return { name, family: MODELS, summary, parameters: [], add };
  };
  return {
    entries: [
      entry("Choose a model…", () => chooser.current?.click()),
      ...files
        .filter(({ kind }) => kind === "model")
        .map(({ name }) => entry(name, () => send(model, "open", { path: name, role: "follow" }))),
      ...Object.entries(samples).map(([name, title]) =>
        entry(title, () => send(model, "sample", { name, role: "follow" })),
      ),
    ],
    refresh,
    chooser: <Chooser ref={chooser} modelRole="follow" />,
  };
}
