import "@xyflow/react/dist/base.css";
import "./pipeline.css";
import "./nodes.css";
import { ReactFlowProvider } from "@xyflow/react";
import { type DragEvent, type KeyboardEvent, type ReactNode, useState } from "react";
import { Preview } from "../preview/Preview";
import { type Model, send } from "../shared/connection";
import { Button } from "../shared/controls";
import { useChild, useSize, useTrait } from "../shared/hooks";
import { Canvas } from "./Canvas";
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
      <p>Drop a PPM, PNG or JPEG of your own, or a saved pipeline.</p>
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
    upload(model, file, target, setProgress).finally(() => setProgress(null));
  }

  function onDragOver(event: DragEvent) {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    setFileAbove(true);
  }

  function onDrop(event: DragEvent) {
    const file = event.dataTransfer.files[0];
    setFileAbove(false);
    if (!file) return;
    event.preventDefault();
    event.stopPropagation();
    const node = (event.target as Element).closest(".react-flow__node");
    open(file, node?.getAttribute("aria-label") ?? null);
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
          <Hint nodes={nodes} />
          <Notice model={model} />
        </div>
        <div className="al-side">
          {preview && <Preview model={preview} />}
          <Inspector model={model} nodes={nodes} operators={operators} />
        </div>
        {fileAbove && <div className="al-drop">Drop an image or a pipeline</div>}
      </div>
      {children}
    </div>
  );
}
