import "@xyflow/react/dist/base.css";
import "./pipeline.css";
import "./canvas/nodes.css";
import { ReactFlowProvider } from "@xyflow/react";
import {
  type DragEvent,
  type KeyboardEvent,
  type ReactNode,
  useEffect,
  useEffectEvent,
  useMemo,
  useRef,
  useState,
} from "react";
import { send } from "../shared/connection";
import { Button } from "../shared/controls";
import { Embedded } from "../shared/frame";
import { useSize, useTrait } from "../shared/hooks";
import { shortener } from "../shared/names";
import { notebookPath } from "../shared/reload";
import { ShortNames } from "../shared/shortNames";
import { CameraBar, useCamera } from "./Camera";
import { Canvas, type CanvasKeys } from "./canvas/Canvas";
import { titler } from "./canvas/folding";
import { actionOf } from "./canvas/keys";
import { MANY_NODES } from "./canvas/layout";
import { Hint, Overlays, Sources } from "./canvas/Overlays";
import { WithThumbnails } from "./canvas/thumbnails";
import { droppedFiles, onBrowserDrag, pathFrom } from "./files/drops";
import { OpenPanel } from "./files/OpenPanel";
import { OpenFiles, useOpener } from "./files/opening";
import { SavePanel } from "./files/SavePanel";
import { Inspector } from "./Inspector";
import { Menu } from "./Menu";
import type { PipelineModel } from "./messages";
import { Palette } from "./Palette";
import { type Playing, Scrubber } from "./Scrubber";

const LONGEST_NAME = 36;
const LONGEST_TITLE = 19;
const LONGEST_ENLARGED_TITLE = 13;

interface Props {
  model: PipelineModel;
  /** More menus, beside Open and Save. */
  menus?: ReactNode;
  /** More controls for the toolbar. */
  tools?: ReactNode;
  playing?: Playing;
  /** What stands under the editor. */
  children?: ReactNode;
}

/** What it means to drop files on this element. */
function placeOf(under: Element) {
  return {
    role: under.closest(".al-compare") ? ("compare" as const) : ("drop" as const),
    target: under.closest(".react-flow__node")?.getAttribute("aria-label") ?? null,
  };
}

export function Pipeline({ model, menus, tools, playing, children }: Props) {
  const { nodes, canUndo, canRedo, isDrawn } = useTrait(model, "_pipeline");
  const operators = useTrait(model, "_operators");
  const outdated = useTrait(model, "_outdated");
  const previewId = useTrait(model, "_preview_id");
  const [open, progress] = useOpener(model);
  const camera = useCamera(model);
  const [canvasRef, size] = useSize();
  const [fileAbove, setFileAbove] = useState(false);
  const root = useRef<HTMLDivElement>(null);
  const canvasKeys = useRef<CanvasKeys>(null);
  const names = useMemo(() => {
    const all = nodes.flatMap((node) => [node.name, ...node.values.map(({ name }) => name)]);
    // A long pipeline is drawn small, with its titles enlarged.
    const room = nodes.length < MANY_NODES ? LONGEST_TITLE : LONGEST_ENLARGED_TITLE;
    return { short: shortener(all, LONGEST_NAME), title: titler(nodes, room) };
  }, [nodes]);

  const openBeside = useEffectEvent((paths: string[], under: Element) => {
    const near = paths.map((path) => pathFrom(notebookPath(model), path));
    send(model, "open_beside", { paths: near, ...placeOf(under) });
  });
  useEffect(() => onBrowserDrag(root.current as HTMLElement, setFileAbove, openBeside), []);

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
    const { role, target } = placeOf(event.target as Element);
    await open(await droppedFiles(event.dataTransfer), role, target);
  }

  /** These keys work wherever the focus was left, and not only on the canvas. */
  function onKeyDown(event: KeyboardEvent) {
    const focused = event.target as HTMLInputElement;
    const isText = focused.matches("textarea, input:not([type=range])");
    const action = event.defaultPrevented ? null : actionOf(event, isText ? focused.value : null);
    if (action === "undo" || action === "redo") send(model, action);
    else if (action === "previous") send(model, "step_folder", { by: -1 });
    else if (action === "next") send(model, "step_folder", { by: 1 });
    else if (action && !focused.closest(".al-lab-panel, [role=dialog]")) {
      canvasKeys.current?.(action);
    } else return;
    event.preventDefault();
  }

  const editor = (
    <div
      ref={root}
      className="al-pipeline"
      role="application"
      aria-label="Pipeline"
      tabIndex={-1}
      data-old-values={outdated.values}
      data-old-plan={outdated.plan}
      onDragOver={onDragOver}
      onDragLeave={() => setFileAbove(false)}
      onDrop={onDrop}
      onKeyDown={onKeyDown}
    >
      <div className="al-bar al-toolbar">
        <Menu icon="open" label="Open">
          {(close) => (
            <OpenPanel model={model} close={close} startCamera={() => camera.set(true)} />
          )}
        </Menu>
        <Menu icon="save" label="Save">
          {() => <SavePanel model={model} />}
        </Menu>
        {menus}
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
        <Palette model={model} operators={operators} />
        <div className="al-drawing">
          <Sources model={model} />
          <div className="al-canvas" ref={canvasRef}>
            {size.width > 0 && (
              <ReactFlowProvider>
                <Canvas {...{ model, nodes, operators, size }} keys={canvasKeys} />
              </ReactFlowProvider>
            )}
            <Hint nodes={nodes} />
            <Overlays model={model} />
          </div>
          <Scrubber model={model} playing={playing} />
          <CameraBar camera={camera} />
        </div>
        <div className="al-side">
          <Embedded model={model} id={previewId} />
          <Inspector model={model} nodes={nodes} operators={operators} />
        </div>
        {fileAbove && (
          <div className="al-drop">
            {isDrawn
              ? "Drop photos, a clip, a pipeline, or a model to follow the selected node"
              : "Drop photos, a clip, a model, its labels or a pipeline"}
          </div>
        )}
      </div>
      {children}
    </div>
  );
  return (
    <OpenFiles value={open}>
      <ShortNames value={names}>
        <WithThumbnails model={model}>{editor}</WithThumbnails>
      </ShortNames>
    </OpenFiles>
  );
}
