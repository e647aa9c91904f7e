import { useEffect, useState } from "react";
import { CopyButton } from "../../shared/CopyButton";
import { ask, bytesOf } from "../../shared/connection";
import { Button } from "../../shared/controls";
import { download } from "../../shared/download";
import { useMessage } from "../../shared/hooks";
import type { Outcome, PipelineModel, Suggestions } from "../messages";

interface RowProps {
  model: PipelineModel;
  what: "pipeline" | "result";
  heading: string;
  suggestion: string;
}

function SaveRow({ model, what, heading, suggestion }: RowProps) {
  const [path, setPath] = useState(suggestion);
  const [outcome, setOutcome] = useState<Outcome | null>(null);
  const save = (replace: boolean) => ask(model, "save", { what, path, replace }).then(setOutcome);
  // The same Lab may be shown twice, and only the one that asked must download.
  const [key] = useState(Math.random);
  useMessage(model, "_download", (asker, [data]) => {
    if (asker === key && data) download(path.split("/").at(-1) ?? path, bytesOf(data));
  });
  return (
    <>
      <div className="al-heading al-ellipsis">{heading}</div>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          save(false);
        }}
      >
        <input
          className="al-input"
          aria-label={`File for the ${what}`}
          spellCheck={false}
          value={path}
          onChange={(event) => {
            setPath(event.target.value);
            setOutcome(null);
          }}
        />
        <Button type="submit" className="al-outlined" disabled={!path}>
          Save {what}
        </Button>
        <Button
          icon="save"
          className="al-download"
          title={`Download the ${what}`}
          disabled={!path}
          onClick={() => ask(model, "download", { what, path, key }).then(setOutcome)}
        />
      </form>
      {outcome && (
        <div className="al-outcome" role="status" data-status={outcome.status}>
          <span>{outcome.message}</span>
          {outcome.status === "exists" && (
            <Button
              className="al-outlined"
              onClick={(event) => {
                event.currentTarget.closest<HTMLElement>("[role=dialog]")?.focus();
                save(true);
              }}
            >
              Replace it
            </Button>
          )}
        </div>
      )}
    </>
  );
}

export function SavePanel({ model }: { model: PipelineModel }) {
  const [names, setNames] = useState<Suggestions | null>(null);
  useEffect(() => {
    ask(model, "suggest").then(setNames);
  }, [model]);
  if (!names) return null;
  return (
    <>
      <SaveRow model={model} what="pipeline" heading="Pipeline" suggestion={names.pipeline} />
      {names.tensor === null ? (
        <span className="al-muted">Select a node that runs to save its result.</span>
      ) : (
        <SaveRow
          model={model}
          what="result"
          heading={`Result: ${names.tensor}`}
          suggestion={names.result}
        />
      )}
      <span className="al-muted">
        Save writes to the notebook's folder, and the arrow downloads. A result is a picture (.png,
        .ppm, .jpg) or its exact values (.npy).
      </span>
      <CopyButton className="al-outlined" text={() => ask(model, "python")}>
        Copy as Python
      </CopyButton>
    </>
  );
}
