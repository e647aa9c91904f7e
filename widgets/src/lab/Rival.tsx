import { useRef } from "react";
import { Chooser } from "../pipeline/files/Chooser";
import { useEntries } from "../pipeline/files/opening";
import { send } from "../shared/connection";
import { Button, Select } from "../shared/controls";
import { useTrait } from "../shared/hooks";
import type { LabModel } from "./messages";

/** What the Compare tab holds the pipeline against: a back end, float16 or another model. */
export function Rival({ model }: { model: LabModel }) {
  const chooser = useRef<HTMLInputElement>(null);
  const { rival, backends } = useTrait(model, "_options");
  const samples = useTrait(model, "_samples");
  const [files] = useEntries(model);
  // Each goes by the title that Python gives it, once it is chosen.
  const choices = new Map<string, () => void>();
  for (const backend of [...Object.keys(backends), "float16"]) {
    choices.set(backend, () => send(model, "compare_backend", { backend }));
  }
  for (const { name: path, kind } of files) {
    if (kind !== "model" && kind !== "pipeline") continue;
    choices.set(path, () => send(model, "open", { path, role: "compare" }));
  }
  for (const [name, title] of Object.entries(samples)) {
    choices.set(title, () => send(model, "sample", { name, role: "compare" }));
  }
  return (
    <span className="al-rival">
      <span className="al-muted">against</span>
      <Select
        label="Compare with"
        value={rival}
        options={[...new Set([...choices.keys(), rival])]}
        text={(title) => (title in backends ? `the ${title} back end` : title)}
        onChange={(title) => choices.get(title)?.()}
      />
      <Button icon="open" title="Another model…" onClick={() => chooser.current?.click()}>
        Another model…
      </Button>
      <Chooser ref={chooser} modelRole="compare" />
    </span>
  );
}
