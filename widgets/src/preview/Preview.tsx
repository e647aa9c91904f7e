import "./preview.css";
import { useEffect, useState } from "react";
import { type Model, send } from "../shared/connection";
import { Button, Empty, Segments, Select, Swatch } from "../shared/controls";
import { useMessage, useSize, useTheme, useTrait } from "../shared/hooks";
import { type Camera, magnify, place, WHOLE } from "./camera";
import { Histogram } from "./Histogram";
import { type Element, READABLE_CELL, Stage } from "./Stage";
import type { Picture } from "./types";

const MOST_SEGMENTS = 5;

/** The element under the pointer, as Python reads it from the tensor. */
function Readout(props: { model: Model; picture: Picture; element: Element | null }) {
  const { model, picture, element } = props;
  const [reading, setReading] = useState("");
  const { row, column } = element ?? {};
  useMessage(model, "reading", setReading);
  useEffect(() => {
    if (row !== undefined && picture.exact) send(model, "read", { row, column });
    else setReading("");
  }, [model, picture, row, column]);
  const { valid } = picture;
  const region = valid && `valid [${valid.top}:${valid.bottom}, ${valid.left}:${valid.right}]`;
  return (
    <output className="al-element al-mono al-ellipsis" aria-label="Value under the pointer">
      {(element && reading) || <span className="al-muted">{region}</span>}
    </output>
  );
}

function Channels({ model, picture }: { model: Model; picture: Picture }) {
  if (picture.channels.length < 2) return null;
  const Control = picture.channels.length > MOST_SEGMENTS ? Select : Segments;
  return (
    <Control
      label="Channel"
      value={picture.channel}
      options={picture.channels}
      onChange={(channel) => send(model, "channel", { channel })}
    />
  );
}

function Viewer({ model, picture }: { model: Model; picture: Picture }) {
  const [stageRef, size] = useSize();
  const [camera, setCamera] = useState(() => model.get("_camera") as Camera);
  const [element, setElement] = useState<Element | null>(null);
  const theme = useTheme();
  const { cell } = place(camera, picture, size);
  const zoomBy = (factor: number) => setCamera(magnify(camera, picture, size, factor));

  useEffect(() => {
    if (size.width === 0 || size.height === 0) return;
    send(model, "look", { camera, ...size, density: devicePixelRatio });
  }, [model, camera, size]);

  return (
    <>
      <div className="al-preview-title">
        <Swatch colour={picture.colour} />
        <strong className="al-ellipsis">{picture.name}</strong>
        <span className="al-muted al-ellipsis">{picture.description}</span>
      </div>
      <div className="al-stage" ref={stageRef}>
        {cell > 0 && (
          <Stage
            key={theme}
            picture={picture}
            size={size}
            camera={camera}
            onCamera={setCamera}
            onHover={setElement}
          />
        )}
      </div>
      <div className="al-preview-tools">
        {!element && <Channels model={model} picture={picture} />}
        <Readout model={model} picture={picture} element={element} />
        {!element && <span className="al-muted">{Math.round(cell * 100)}%</span>}
        <Button
          icon="minus"
          title="Zoom out"
          disabled={camera.zoom === 1}
          onClick={() => zoomBy(0.5)}
        />
        <Button icon="plus" title="Zoom in" onClick={() => zoomBy(2)} />
        <Button
          icon="fit"
          title="Fit the picture"
          disabled={camera.zoom === 1}
          onClick={() => setCamera(WHOLE)}
        />
        <Button
          className="al-mono"
          title="Zoom to the numbers"
          aria-label="Zoom to the numbers"
          onClick={() => zoomBy(READABLE_CELL / cell)}
        >
          123
        </Button>
      </div>
      <Histogram picture={picture} />
    </>
  );
}

export function Preview({ model }: { model: Model }) {
  const { picture, hint } = useTrait<{ picture: Picture | null; hint: string }>(model, "_shown");
  return (
    <section className="al-preview" aria-label="Preview">
      {picture ? <Viewer model={model} picture={picture} /> : <Empty>{hint}</Empty>}
    </section>
  );
}
