import { useState } from "react";
import type { Outcome } from "../pipeline/messages";
import { ask } from "../shared/connection";
import { Button } from "../shared/controls";
import { useTrait } from "../shared/hooks";
import type { LabModel } from "./messages";

export function ExportPanel({ model }: { model: LabModel }) {
  const { target } = useTrait(model, "_options");
  const [typed, setTyped] = useState({ folder: "exported", name: "model" });
  const [outcome, setOutcome] = useState<Outcome | "writing" | null>(null);
  const field = (key: keyof typeof typed, label: string) => (
    <label>
      <span className="al-muted">{label}</span>
      <input
        className="al-input"
        spellCheck={false}
        value={typed[key]}
        onChange={(event) => {
          setTyped({ ...typed, [key]: event.target.value });
          setOutcome(null);
        }}
      />
    </label>
  );
  return (
    <>
      <div className="al-heading al-ellipsis">As C, for {target}</div>
      <form
        className="al-export"
        onSubmit={(event) => {
          event.preventDefault();
          setOutcome("writing");
          ask(model, "export", typed).then(setOutcome);
        }}
      >
        {field("folder", "Folder")}
        {field("name", "Name in C")}
        <Button type="submit" className="al-outlined" disabled={!typed.folder || !typed.name}>
          Write folder
        </Button>
      </form>
      {outcome === "writing" && <span className="al-muted">Writing…</span>}
      {outcome && outcome !== "writing" && (
        <div className="al-outcome" role="status" data-status={outcome.status}>
          <span>{outcome.message}</span>
        </div>
      )}
      <span className="al-muted">
        The folder is written beside the notebook, for inputs of the present size. An earlier export
        there is replaced, and no other file is touched.
      </span>
    </>
  );
}
