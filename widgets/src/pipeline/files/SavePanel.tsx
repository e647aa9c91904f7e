import { useEffect, useState } from "react";
import { CopyButton } from "../../shared/CopyButton";
import { ask, bytesOf } from "../../shared/connection";
import { Button } from "../../shared/controls";
import { download } from "../../shared/download";
import { useMessage } from "../../shared/hooks";
import type { Outcome, PipelineModel, Suggestions } from "../messages";

interface RowProps {
  model: PipelineModel;
  what: "pipeline" | "result" | "clip";
  heading: string;
  suggestion: string;
}

function SaveRow({ model, what, heading, suggestion }: RowProps) {
  const [path, setPath] = useState(suggestion);
  const [outcome, setOutcome] = useState<Outcome | null>(null);
  // A short clip may be written before the answer comes that says it is being written.
  function follow(answer: Promise<Outcome | null>) {
    setOutcome(null);
    answer.then((first) => setOutcome((last) => (first?.status === "working" && last) || first));
  }
  useMessage(model, "_clip_written", (last) => what === "clip" && setOutcome(last));
  const save = (replace: boolean) => follow(ask(model, "save", { what, path, replace }));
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
          onClick={() => follow(ask(model, "download", { what, path, key }))}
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
      {names.clip && (
        <SaveRow
          model={model}
          what="clip"
          heading="That result for every frame"
          suggestion={names.clip}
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
