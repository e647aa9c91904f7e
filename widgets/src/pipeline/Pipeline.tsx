import "@xyflow/react/dist/base.css";
import "./pipeline.css";
import "./nodes.css";
import { ReactFlowProvider } from "@xyflow/react";
import { type DragEvent, type KeyboardEvent, type ReactNode, useState } from "react";
import { Preview } from "../preview/Preview";
import { type Model, send } from "../shared/connection";
import { Button } from "../shared/controls";
import { useChild, useSize, useTrait } from "../shared/hooks";
import { plural } from "../shared/instrument";
import { Canvas } from "./Canvas";
import { type Costs, formatCompact, useCosts } from "./costs";
import { Inspector } from "./Inspector";
import { Menu } from "./Menu";
import { OpenPanel } from "./OpenPanel";
import { Palette } from "./Palette";
import { SavePanel } from "./SavePanel";
import type { Operator, PipelineNode, PipelineState } from "./types";
import { upload } from "./upload";

/** What to do next, until the pipeline has an operator. */
function Hint({ nodes }: { nodes: PipelineNode[] }) {
  if (nodes.some((node) => node.kind === "operator")) return null;
  return (
    <div className="al-hint">
      {nodes.length > 0 && <p>Drag an operator here from the list, or click it.</p>}
      <p>Drop a photo of your own, a .tflite model or a saved pipeline.</p>
    </div>
  );
}

/** A model's name and size, and whether the pictures are behind the latest edit. */
function Caption({ model }: { model: Model }) {
  const { nodes, title, description } = useTrait<PipelineState>(model, "_pipeline");
  const busy = useTrait<boolean>(model, "_busy");
  const costs = useCosts(model);
  const total = (key: keyof Costs) => costs.reduce((sum, [, each]) => sum + each[key], 0);
  const faulty = nodes.filter((node) => node.kind === "operator" && node.fault && !node.waiting);
  const [multiplyAdds, parameters] = [total("multiplyAdds"), total("parameters")];
  return (
    <div className="al-caption" title={description}>
      {title && <strong className="al-ellipsis">{title}</strong>}
      {faulty.length > 0 ? (
        <span className="al-warning">{plural(faulty.length, "node")} cannot run</span>
      ) : (
        multiplyAdds > 0 && (
          <span className="al-muted">
            {formatCompact(multiplyAdds)} multiply-adds · {formatCompact(parameters)} parameters
          </span>
        )
      )}
      {busy && <span className="al-muted al-busy">running…</span>}
    </div>
  );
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

function isGraph(file: File): boolean {
  return /\.(tflite|json)$/i.test(file.name);
}

interface Props {
  model: Model;
  /** More controls for the toolbar. */
  tools?: ReactNode;
  /** What stands under the editor. */
  children?: ReactNode;
}

export function Pipeline({ model, tools, children }: Props) {
  const { nodes, canUndo, canRedo } = useTrait<PipelineState>(model, "_pipeline");
  const operators = useTrait<Operator[]>(model, "_operators");
  const preview = useChild(model, "_preview_id");
  const [canvasRef, size] = useSize();
  const [fileAbove, setFileAbove] = useState(false);
  const [progress, setProgress] = useState<number | null>(null);

  function open(file: File, target: string | null = null) {
    return upload(model, file, "upload", { target }, setProgress).finally(() => setProgress(null));
  }

  function onDragOver(event: DragEvent) {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    setFileAbove(true);
  }

  async function onDrop(event: DragEvent) {
    const files = [...event.dataTransfer.files];
    setFileAbove(false);
    if (!files[0]) return;
    event.preventDefault();
    event.stopPropagation();
    const under = event.target as Element;
    const rival = under.closest(".al-compare") && files.findLast(isGraph);
    const target = under.closest(".react-flow__node")?.getAttribute("aria-label") ?? null;
    // A model goes first, since labels need it.
    for (const file of files.sort((a, b) => Number(isGraph(b)) - Number(isGraph(a)))) {
      await (file === rival ? upload(model, file, "upload_rival") : open(file, target));
    }
  }

  function onKeyDown(event: KeyboardEvent) {
    const typing = (event.target as Element).matches("textarea, input:not([type=range])");
    const key = event.key.toLowerCase();
    if (typing || !(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key)) return;
    event.preventDefault();
    send(model, key === "z" && !event.shiftKey ? "undo" : "redo");
  }

  return (
    <div
      className="al-pipeline"
      role="application"
      aria-label="Pipeline"
      tabIndex={-1}
      onDragOver={onDragOver}
      onDragLeave={() => setFileAbove(false)}
      onDrop={onDrop}
      onKeyDown={onKeyDown}
    >
      <div className="al-bar al-toolbar">
        <Menu icon="open" label="Open">
          {(close) => <OpenPanel model={model} onFile={open} close={close} />}
        </Menu>
        <Menu icon="save" label="Save">
          {() => <SavePanel model={model} />}
        </Menu>
        <Button
          icon="undo"
          title="Undo"
          aria-disabled={!canUndo}
          onClick={() => send(model, "undo")}
        />
        <Button
          icon="redo"
          title="Redo"
          aria-disabled={!canRedo}
          onClick={() => send(model, "redo")}
        />
        {tools}
        {progress !== null && <progress aria-label="Upload" value={progress} />}
      </div>
      <div className="al-editor">
        <Palette operators={operators} onAdd={(operator) => send(model, "add", { operator })} />
        <div className="al-canvas" ref={canvasRef}>
          {size.width > 0 && (
            <ReactFlowProvider>
              <Canvas model={model} nodes={nodes} operators={operators} size={size} />
            </ReactFlowProvider>
          )}
          <Caption model={model} />
          <Hint nodes={nodes} />
          <Notice model={model} />
        </div>
        <div className="al-side">
          {preview && <Preview model={preview} />}
          <Inspector model={model} nodes={nodes} operators={operators} />
        </div>
        {fileAbove && (
          <div className="al-drop">Drop a photo, a model, its labels or a pipeline</div>
        )}
      </div>
      {children}
    </div>
  );
}
