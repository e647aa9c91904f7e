import { useEffect, useState } from "react";
import { CopyButton } from "../../shared/CopyButton";
import { ask, bytesOf, type Messages, type Model } from "../../shared/connection";
import { Button } from "../../shared/controls";
import { download } from "../../shared/download";
import { useMessage } from "../../shared/hooks";
import type { Outcome, PipelineModel, Suggestions } from "../messages";

type Downloading = Messages & { events: { _download: number } };

interface Names<What = string> {
  what: What;
  heading: string;
  suggestion: string;
}

export const useOutcome = () => useState<Outcome | null>(null);

interface FormProps extends Names {
  state: ReturnType<typeof useOutcome>;
  onSave: (path: string, replace: boolean) => Promise<Outcome | null>;
  onDownload: (path: string) => Promise<Outcome | null>;
}

/** A file's name, with buttons that save and download it. It asks before it replaces a file. */
export function SaveForm({ what, heading, suggestion, state, onSave, onDownload }: FormProps) {
  const [path, setPath] = useState(suggestion);
  const [outcome, setOutcome] = state;
  // A short clip may be written before the answer comes that says it is being written.
  function follow(answer: Promise<Outcome | null>) {
    setOutcome(null);
    answer.then((first) => setOutcome((last) => (first?.status === "working" && last) || first));
  }
  const save = (replace: boolean) => follow(onSave(path, replace));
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
          onClick={() => follow(onDownload(path))}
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

/** Gives the function that starts a download, which Python then answers with an event. */
export function useDownload(model: Model<Downloading>) {
  // The same Lab may be shown twice, and only the one that asked must download.
  const [asked] = useState({ key: Math.random(), name: "" });
  useMessage(model, "_download", (asker, [data]) => {
    if (asker === asked.key && data) download(asked.name, bytesOf(data));
  });
  return (path: string) => {
    asked.name = path.split("/").at(-1) ?? path;
    return { path, key: asked.key };
  };
}

function SaveRow({
  model,
  ...names
}: Names<"pipeline" | "result" | "clip"> & { model: PipelineModel }) {
  const [{ what }, start] = [names, useDownload(model)];
  const state = useOutcome();
  useMessage(model, "_clip_written", (last) => what === "clip" && state[1](last));
  return (
    <SaveForm
      {...names}
      state={state}
      onSave={(path, replace) => ask(model, "save", { what, path, replace })}
      onDownload={(path) => ask(model, "download", { what, ...start(path) })}
    />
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
