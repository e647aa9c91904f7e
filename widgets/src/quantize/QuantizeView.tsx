import "./quantize.css";
import { type DragEvent, useEffect, useEffectEvent, useRef, useState } from "react";
import { Mistakes } from "../evaluation/Mistakes";
import { onBrowserDrag, pathFrom } from "../pipeline/files/drops";
import { SaveForm, useDownload, useOutcome } from "../pipeline/files/SavePanel";
import { Menu } from "../pipeline/Menu";
import { ask, send } from "../shared/connection";
import { Button, Empty, Segments, Select } from "../shared/controls";
import { useTrait } from "../shared/hooks";
import { notebookPath } from "../shared/reload";
import { Layers } from "./Layers";
import type { QuantizeModel, Result, Row } from "./messages";
import { droppedSamples, type Sample, uploadSamples } from "./samples";

function Rows({ rows }: { rows: Row[] }) {
  return rows.map(({ label, before, after, change, trend, explanation }) => (
    <tr key={label} title={explanation}>
      <th>{label}</th>
      <td className="al-muted">{before}</td>
      <td>
        <b>{after}</b>
      </td>
      <td data-trend={trend}>{change}</td>
    </tr>
  ));
}

function Figures({ model, result }: { model: QuantizeModel; result: Result }) {
  const costs = useTrait(model, "_costs");
  const floats = result.layers.filter((layer) => layer.is_float && layer.has_weights).length;
  return (
    <div className="al-before-after al-of-result">
      <table aria-label="Before and after">
        <thead>
          <tr>
            <td />
            <th>float32</th>
            <th>{floats ? `int8, ${floats} float` : "int8"}</th>
            <td />
          </tr>
        </thead>
        <tbody>
          <Rows rows={result.quality} />
        </tbody>
        {costs && (
          <tbody>
            <tr>
              <th className="al-heading" colSpan={4}>
                On {costs.title}
              </th>
            </tr>
            <Rows rows={costs.rows} />
          </tbody>
        )}
      </table>
      {costs?.problem && <p className="al-warning">{costs.problem}</p>}
    </div>
  );
}

function SampleMenu({
  model,
  onChosen,
}: {
  model: QuantizeModel;
  onChosen: (s: Sample[]) => void;
}) {
  const { samples } = useTrait(model, "_chosen");
  const [folders, setFolders] = useState<string[]>([]);
  const chooser = useRef<HTMLInputElement>(null);
  const look = () => void ask(model, "folders").then((found) => setFolders(found ?? []));
  useEffect(look, [model]);
  return (
    <>
      <span className="al-muted">Samples</span>
      <Select
        label="Folder of samples"
        value={samples}
        options={[...new Set([samples, ...folders])]}
        text={(name) => name || "choose a folder"}
        onReach={look}
        onChange={(path) => path && send(model, "use_folder", { path })}
      />
      <Button
        icon="open"
        title="A folder of this computer…"
        onClick={() => chooser.current?.click()}
      />
      <input
        ref={chooser}
        type="file"
        hidden
        {...{ webkitdirectory: "" }}
        onChange={({ target }) => {
          onChosen(
            [...(target.files ?? [])].map((file) => ({ file, path: file.webkitRelativePath })),
          );
          target.value = "";
        }}
      />
    </>
  );
}

function Saving({ model }: { model: QuantizeModel }) {
  const { file_name } = useTrait(model, "_chosen");
  const start = useDownload(model);
  const state = useOutcome();
  return (
    <>
      <SaveForm
        what="model"
        heading="The quantised model"
        suggestion={file_name}
        state={state}
        onSave={(path, replace) => ask(model, "save", { path, replace })}
        onDownload={(path) => ask(model, "download", start(path))}
      />
      <span className="al-muted">
        A .tflite runs in LiteRT and TFLite Micro. Save writes to the notebook's folder, and the
        arrow downloads.
      </span>
    </>
  );
}

export function QuantizeView({ model }: { model: QuantizeModel }) {
  const result = useTrait(model, "_result");
  const isCurrent = useTrait(model, "_is_current");
  const doing = useTrait(model, "_doing");
  const hint = useTrait(model, "_hint");
  const [part, setPart] = useState<"Layers" | "Mistakes">("Layers");
  const [sent, setSent] = useState<number | null>(null);
  const [isAbove, setAbove] = useState(false);
  const root = useRef<HTMLElement>(null);

  async function upload(samples: Sample[]) {
    setSent(0);
    await uploadSamples(model, samples, setSent).finally(() => setSent(null));
  }

  const takeBeside = useEffectEvent(([path]: string[]) => {
    if (path) send(model, "use_beside", { path: pathFrom(notebookPath(model), path) });
  });
  useEffect(() => onBrowserDrag(root.current as HTMLElement, setAbove, takeBeside), []);

  /** One or two files, such as a model and its labels, are left to the Lab. */
  function onDrop(event: DragEvent) {
    setAbove(false);
    const entries = [...event.dataTransfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
    if (!entries.some((entry) => entry.isDirectory) && entries.length < 3) return;
    event.preventDefault();
    event.stopPropagation();
    droppedSamples(event.dataTransfer).then(upload);
  }

  const busy =
    sent === null ? doing && `${doing}…` : `Sending the samples… ${Math.round(100 * sent)}%`;
  return (
    <section
      ref={root}
      className="al-instrument al-quantize"
      aria-label="Quantise"
      data-current={isCurrent}
      onDragOver={(event) => {
        if (!event.dataTransfer.types.includes("Files")) return;
        event.preventDefault();
        event.stopPropagation();
        setAbove(true);
      }}
      onDragLeave={() => setAbove(false)}
      onDrop={onDrop}
    >
      <div className="al-bar">
        <SampleMenu model={model} onChosen={upload} />
        <output className="al-muted al-ellipsis">{result && (busy || result.split)}</output>
        {result && (
          <>
            <Segments
              label="Show"
              value={part}
              options={["Layers", "Mistakes"]}
              onChange={setPart}
            />
            <span className="al-divider" />
            <Button
              title="Put the quantised model in the Lab, and compare it with this one"
              disabled={!isCurrent}
              onClick={() => send(model, "open_model")}
            >
              Open it
            </Button>
            <Menu icon="save" label="Save .tflite">
              {() => <Saving model={model} />}
            </Menu>
          </>
        )}
      </div>
      {result && result.notes.length > 0 && (
        <div className="al-note" role="note">
          {result.notes.join(" ")}
        </div>
      )}
      {result ? (
        <div className="al-quantize-body">
          <Figures model={model} result={result} />
          {part === "Layers" ? (
            <Layers model={model} layers={result.layers} />
          ) : (
            <Mistakes
              mistakes={result.mistakes}
              onOpen={(index) => send(model, "open_case", { index })}
            />
          )}
        </div>
      ) : (
        <Empty>{busy || hint}</Empty>
      )}
      {isAbove && <div className="al-drop">Drop a folder of samples</div>}
    </section>
  );
}
