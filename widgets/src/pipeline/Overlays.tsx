// What lies over the canvas: the caption, the folder of images, hints and notices.
import { type Model, send } from "../shared/connection";
import { Button, Select } from "../shared/controls";
import { useTrait } from "../shared/hooks";
import { plural } from "../shared/instrument";
import { type Costs, formatCompact, useCosts } from "./costs";
import type { PipelineNode, PipelineState } from "./types";

/** What to do next, until the pipeline has an operator. */
export function Hint({ nodes }: { nodes: PipelineNode[] }) {
  if (nodes.some((node) => node.kind === "operator")) return null;
  return (
    <div className="al-hint">
      {nodes.length > 0 && <p>Drag an operator here from the list, or click it.</p>}
      <p>Drop a photo, a folder of them, a .tflite model or a saved pipeline.</p>
    </div>
  );
}

/** A model's name and size. */
function Caption({ model }: { model: Model }) {
  const { nodes, title, description } = useTrait<PipelineState>(model, "_pipeline");
  const costs = useCosts(model);
  const total = (key: keyof Costs) => costs.reduce((sum, [, each]) => sum + each[key], 0);
  const faulty = nodes.filter((node) => node.kind === "operator" && node.fault && !node.waiting);
  const [multiplyAdds, parameters] = [total("multiplyAdds"), total("parameters")];
  return (
    <div className="al-chip al-caption" title={description}>
      {title && <strong className="al-ellipsis">{title}</strong>}
      {faulty.length > 0 ? (
        <span className="al-warning">{plural(faulty.length, "node")} cannot run</span>
      ) : (
        multiplyAdds > 0 && (
          <span className="al-muted al-ellipsis">
            {formatCompact(multiplyAdds)} multiply-adds · {formatCompact(parameters)} parameters
          </span>
        )
      )}
    </div>
  );
}

function Job({ model }: { model: Model }) {
  const job = useTrait<{ title: string; share: number | null } | null>(model, "_job");
  if (!job) return null;
  return (
    <div className="al-chip al-job">
      {job.title}…
      <progress aria-label={job.title} value={job.share ?? undefined} />
      <Button onClick={() => send(model, "stop")}>Stop</Button>
    </div>
  );
}

function Album({ model }: { model: Model }) {
  const { album } = useTrait<PipelineState>(model, "_pipeline");
  if (!album) return null;
  const { title, names, index } = album;
  return (
    <nav className="al-chip al-album" aria-label="Images" title={title}>
      <Button icon="left" title="Previous image" onClick={() => send(model, "turn", { by: -1 })} />
      <Select
        label="Image"
        value={names[index] ?? ""}
        options={names}
        onChange={(name) => send(model, "turn", { index: names.indexOf(name) })}
      />
      <output className="al-muted">
        {index + 1} of {names.length}
      </output>
      <Button icon="right" title="Next image" onClick={() => send(model, "turn", { by: 1 })} />
    </nav>
  );
}

function Unconverted({ model }: { model: Model }) {
  const { unconverted } = useTrait<PipelineState>(model, "_pipeline");
  return unconverted.map(([name, format]) => (
    <div key={name} className="al-chip al-advice">
      <span className="al-ellipsis">This is a raw {format.toUpperCase()} frame.</span>
      <Button title="Adds convert_color" onClick={() => send(model, "convert", { name })}>
        Convert it to RGB
      </Button>
    </div>
  ));
}

function Notice({ model }: { model: Model }) {
  const notice = useTrait<string>(model, "_notice");
  if (!notice) return null;
  return (
    <div className="al-notice" role="alert">
      <span>{notice}</span>
      <Button
        icon="close"
        title="Dismiss"
        onClick={(event) => {
          event.currentTarget.closest<HTMLElement>(".al-pipeline")?.focus();
          send(model, "dismiss");
        }}
      />
    </div>
  );
}

export function Overlays({ model }: { model: Model }) {
  return (
    <div className="al-overlays">
      <Notice model={model} />
      <Caption model={model} />
      <Unconverted model={model} />
      <Job model={model} />
      <Album model={model} />
    </div>
  );
}
