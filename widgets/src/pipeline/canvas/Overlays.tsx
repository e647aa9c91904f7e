// What stands over the canvas: the file, guesses to confirm, the folder of images, and notices.
import { send } from "../../shared/connection";
import { Button, Select } from "../../shared/controls";
import { useTrait } from "../../shared/hooks";
import { plural } from "../../shared/instrument";
import type {
  Costs,
  FolderState,
  PipelineModel,
  PipelineNode,
  PixelRangeState,
  RawFrameState,
} from "../messages";
import { formatCompact, usePlacement } from "../placement";
import { Guide } from "./Guide";

interface Props {
  model: PipelineModel;
}

/** What to do next, until the pipeline has an operator. */
export function Hint({ nodes }: { nodes: PipelineNode[] }) {
  if (nodes.some((node) => node.kind === "operator")) return null;
  return (
    <div className="al-hint">
      {nodes.length > 0 && <p>Drag an operator here from the list, or click it.</p>}
      <p>Drop a photo, a folder, a video, a sound, a model or a saved pipeline.</p>
    </div>
  );
}

/** The open file, and a model's size. */
function Caption({ model }: Props) {
  const { nodes, file, title, description, signature, signatures } = useTrait(model, "_pipeline");
  const placed = usePlacement(model).nodes;
  const total = (key: keyof Costs) =>
    placed.reduce((sum, { costs }) => sum + (costs?.[key] ?? 0), 0);
  const faulty = nodes.filter((node) => node.kind === "operator" && node.fault && !node.waiting);
  const [multiplyAdds, parameters] = [total("multiplyAdds"), total("parameters")];
  const isWhole = !nodes.some((node) => node.fault) && !placed.some((each) => each.partition);
  return (
    <div
      className="al-chip al-caption"
      title={[file, title, description].filter(Boolean).join("\n")}
    >
      {(file || title) && <strong className="al-ellipsis">{file || title}</strong>}
      {signatures.length > 1 && (
        <Select
          label="Signature"
          value={signature}
          options={signatures}
          onChange={(signature) => send(model, "signature", { signature })}
        />
      )}
      {faulty.length > 0 && (
        <span className="al-warning">{plural(faulty.length, "node")} cannot run</span>
      )}
      {isWhole && multiplyAdds > 0 && (
        <span className="al-muted al-ellipsis al-of-plan">
          {formatCompact(multiplyAdds)} multiply-adds · {formatCompact(parameters)} parameters
        </span>
      )}
    </div>
  );
}

function Job({ model }: Props) {
  const job = useTrait(model, "_job");
  if (!job) return null;
  return (
    <div className="al-chip al-job">
      {job.title}…
      <progress aria-label={job.title} value={job.share ?? undefined} />
      <Button onClick={() => send(model, "stop")}>Stop</Button>
    </div>
  );
}

function Folder({ model, title, names, index }: Props & FolderState) {
  const step = (values: { by: number } | { index: number }) => send(model, "step_folder", values);
  return (
    <nav className="al-chip al-folder" aria-label="Images" title={title}>
      <Button icon="left" title="Previous image" onClick={() => step({ by: -1 })} />
      <Select
        label="Image"
        value={index}
        options={[...names.keys()]}
        text={(index) => names[index] ?? ""}
        onChange={(index) => step({ index })}
      />
      <output className="al-muted">
        {index + 1} of {names.length}
      </output>
      <Button icon="right" title="Next image" onClick={() => step({ by: 1 })} />
    </nav>
  );
}

function PixelRange({ model, entry, range, source, isGuess, choices }: Props & PixelRangeState) {
  const choose = (choice: string) => send(model, "pixel_range", { entry, choice });
  if (isGuess) {
    return (
      <section className="al-chip al-advice al-question" aria-label="Pixel range">
        <span>The model does not say what pixel values it expects. Which was it trained on?</span>
        {choices.map((choice) => (
          <Button key={choice} onClick={() => choose(choice)}>
            {choice}
          </Button>
        ))}
      </section>
    );
  }
  return (
    <div className="al-chip al-choice" title={`The pixel range is from ${source}`}>
      <span className="al-muted">pixels</span>
      <Select
        label="Pixel range"
        value={range}
        options={[...new Set([...choices, range])]}
        onChange={choose}
      />
    </div>
  );
}

function RawFrame({ model, input: name, format, choices, unconverted }: Props & RawFrameState) {
  return (
    <div className={`al-chip al-choice ${unconverted ? "al-advice" : ""}`}>
      <span className="al-muted">raw frame</span>
      <Select
        label="Frame format"
        value={format}
        options={choices}
        onChange={(pixel_format) => send(model, "frame_format", { name, pixel_format })}
      />
      {unconverted && (
        <Button title="Adds convert_color" onClick={() => send(model, "convert_frame", { name })}>
          Convert it to RGB
        </Button>
      )}
    </div>
  );
}

function DecoderOffer({ model }: Props) {
  const { decoder } = useTrait(model, "_pipeline");
  if (!decoder) return null;
  return (
    <section className="al-chip al-advice al-question" aria-label="Decoder">
      <span>The outputs are raw numbers, in shapes that suggest a decoder.</span>
      <Button onClick={() => send(model, "decode")}>Decode as {decoder}</Button>
    </section>
  );
}

function Notice({ model }: Props) {
  const notice = useTrait(model, "_notice");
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

/** What the results rest on. It has a strip of its own, so that it hides no node. */
export function Sources({ model }: Props) {
  const { folder, pixelRanges, rawFrames, waitingLabels, guide } = useTrait(model, "_pipeline");
  const ranges = (areGuesses: boolean) =>
    pixelRanges
      .filter((each) => each.isGuess === areGuesses)
      .map((each) => <PixelRange key={each.entry} model={model} {...each} />);
  return (
    <div className="al-sources">
      <Caption model={model} />
      {ranges(false)}
      {rawFrames.map((each) => (
        <RawFrame key={each.input} model={model} {...each} />
      ))}
      {folder && <Folder model={model} {...folder} />}
      {waitingLabels && <output className="al-chip al-question al-muted">{waitingLabels}</output>}
      <DecoderOffer model={model} />
      {ranges(true)}
      <Guide key={guide[0]} steps={guide} />
    </div>
  );
}

export function Overlays({ model }: Props) {
  return (
    <div className="al-overlays">
      <Notice model={model} />
      <Job model={model} />
    </div>
  );
}
