import "./preview.css";
import { use, useEffect, useState } from "react";
import { send, stateOf } from "../shared/connection";
import { Button, Empty, Segments, Select, Swatch } from "../shared/controls";
import { formatValue } from "../shared/format";
import { useMessage, useSize, useTheme, useTrait } from "../shared/hooks";
import { ShortNames } from "../shared/shortNames";
import { magnify, place, WHOLE } from "./camera";
import { Histogram } from "./Histogram";
import type { Picture, PreviewModel } from "./messages";
import { Plot, Ranking } from "./Plot";
import { type Element, READABLE_CELL, Stage } from "./Stage";

const LONGEST_SEGMENTS = 12; // letters in all;

/** The element under the pointer, as Python reads it from the tensor. */
function Readout(props: { model: PreviewModel; picture: Picture; element: Element | null }) {
  const { model, picture, element } = props;
  const [reading, setReading] = useState("");
  const { row, column } = element ?? {};
  useMessage(model, "_reading", setReading);
  useEffect(() => {
    if (row !== undefined && column !== undefined && picture.exact)
      send(model, "read", { row, column });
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

function Channels({ model, picture }: { model: PreviewModel; picture: Picture }) {
  if (picture.channels.length < 2) return null;
  const Control = picture.channels.join("").length > LONGEST_SEGMENTS ? Select : Segments;
  return (
    <Control
      label="Channel"
      value={picture.channel}
      options={picture.channels}
      onChange={(channel) => send(model, "channel", { channel })}
    />
  );
}

function RawOrReal({ model, picture }: { model: PreviewModel; picture: Picture }) {
  if (!picture.quantization || picture.summary) return null;
  return (
    <span title={picture.quantization}>
      <Segments
        label="Values"
        value={picture.raw}
        options={[true, false]}
        text={(raw) => (raw ? "raw" : "real")}
        onChange={(raw) => send(model, "raw", { raw })}
      />
    </span>
  );
}

/** A mask's classes with their shares of the image, or a line about the marks. */
function Findings({ picture: { legend, summary } }: { picture: Picture }) {
  return (
    <output className="al-findings" aria-label="Found">
      {legend?.map(({ label, share, colour }) => (
        <span key={label + colour}>
          {colour && <Swatch colour={colour} />} {label}{" "}
          <span className="al-muted">{formatValue(100 * share, 2)}%</span>
        </span>
      )) ?? summary}
    </output>
  );
}

function Viewer({ model, picture }: { model: PreviewModel; picture: Picture }) {
  const [stageRef, size] = useSize();
  const [camera, setCamera] = useState(() => stateOf(model, "_camera"));
  const [element, setElement] = useState<Element | null>(null);
  const theme = useTheme();
  const { short } = use(ShortNames);
  const { ranking, series } = picture;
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
        <strong className="al-ellipsis al-keep-end" title={picture.name}>
          <bdi>{picture.alias || short(picture.name)}</bdi>
        </strong>
        <span className="al-muted al-ellipsis">{picture.description}</span>
      </div>
      {picture.isGuess && (
        <output className="al-guess">Only a guess, until you choose the pixel range</output>
      )}
      {ranking && <Ranking ranking={ranking} colour={picture.colour} />}
      <div className="al-stage" ref={stageRef}>
        {cell > 0 && series && (
          <Plot picture={picture} series={series} size={size} onHover={setElement} />
        )}
        {cell > 0 && !series && (
          <Stage
            key={theme}
            picture={picture}
            size={size}
            camera={camera}
            onCamera={setCamera}
            onHover={setElement}
            onPick={(element) => send(model, "pick", element)}
          />
        )}
      </div>
      <div className="al-preview-tools">
        {!element && <Channels model={model} picture={picture} />}
        {!element && <RawOrReal model={model} picture={picture} />}
        <Readout model={model} picture={picture} element={element} />
        {!series && (
          <>
            {!element && !picture.quantization && (
              <span className="al-muted">{Math.round(cell * 100)}%</span>
            )}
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
          </>
        )}
      </div>
      {picture.summary ? (
        <Findings picture={picture} />
      ) : (
        !series && <Histogram picture={picture} />
      )}
    </>
  );
}

export function Preview({ model }: { model: PreviewModel }) {
  const { picture, hint } = useTrait(model, "_shown");
  return (
    <section className="al-preview" aria-label="Preview" data-guess={picture?.isGuess}>
      {picture ? <Viewer model={model} picture={picture} /> : <Empty>{hint}</Empty>}
    </section>
  );
}
