import "@xyflow/react/dist/base.css";
import "./pipeline.css";
import "./nodes.css";
import { ReactFlowProvider } from "@xyflow/react";
import { type DragEvent, type KeyboardEvent, type ReactNode, useState } from "react";
import { type Model, send } from "../shared/connection";
import { Button } from "../shared/controls";
import { Embedded } from "../shared/frame";
import { useSize, useTrait } from "../shared/hooks";
import { Canvas } from "./Canvas";
import { Inspector } from "./Inspector";
import { Menu } from "./Menu";
import { OpenPanel } from "./OpenPanel";
import { Hint, Overlays } from "./Overlays";
import { droppedFiles, type Opening, openFiles } from "./opening";
import { Palette } from "./Palette";
import { SavePanel } from "./SavePanel";
import type { Operator, PipelineState } from "./types";

interface Props {
  model: Model;
  /** More controls for the toolbar. */
  tools?: ReactNode;
  /** What stands under the editor. */
  children?: ReactNode;
}

export function Pipeline({ model, tools, children }: Props) {
  const { nodes, canUndo, canRedo, isNetwork } = useTrait<PipelineState>(model, "_pipeline");
  const operators = useTrait<Operator[]>(model, "_operators");
  const preview = useTrait<string>(model, "_preview_id");
  const [canvasRef, size] = useSize();
  const [fileAbove, setFileAbove] = useState(false);
  const [progress, setProgress] = useState<number | null>(null);

  const isDrawn = !isNetwork && nodes.some((node) => node.kind === "operator");
  const open = (files: File[], how: Opening = {}) => openFiles(model, files, how, setProgress);

  function onDragOver(event: DragEvent) {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    setFileAbove(true);
  }

  async function onDrop(event: DragEvent) {
    setFileAbove(false);
    if (event.dataTransfer.files.length === 0) return;
    event.preventDefault();
    event.stopPropagation();
    const under = event.target as Element;
    const compares = Boolean(under.closest(".al-compare"));
    const target = under.closest(".react-flow__node")?.getAttribute("aria-label") ?? null;
    const { files, folder } = await droppedFiles(event.dataTransfer);
    await open(files, { folder, target, compares, joins: isDrawn });
  }

  function onKeyDown(event: KeyboardEvent) {
    const typing = (event.target as Element).matches("textarea, input:not([type=range])");
    const key = event.key.toLowerCase();
    const by = { "[": -1, "]": 1 }[key];
    if (by && !typing) send(model, "turn", { by });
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
          {(close) => (
            <OpenPanel
              model={model}
              onFiles={(files, folder) => open(files, { folder })}
              close={close}
            />
          )}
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
        <Palette
          model={model}
          operators={operators}
          onModelFile={(file) => open([file], { joins: true })}
        />
        <div className="al-canvas" ref={canvasRef}>
          {size.width > 0 && (
            <ReactFlowProvider>
              <Canvas model={model} nodes={nodes} operators={operators} size={size} />
            </ReactFlowProvider>
          )}
          <Hint nodes={nodes} />
          <Overlays model={model} />
        </div>
        <div className="al-side">
          <Embedded model={model} id={preview} />
          <Inspector model={model} nodes={nodes} operators={operators} />
        </div>
        {fileAbove && (
          <div className="al-drop">
            {isDrawn
              ? "Drop photos, a folder, a pipeline, or a model to follow the selected node"
              : "Drop photos, a folder, a model, its labels or a pipeline"}
          </div>
        )}
      </div>
      {children}
    </div>
  );
}
