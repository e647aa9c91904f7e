import "./scrubber.css";
import { useMemo, useState } from "react";
import { Requests, send } from "../shared/connection";
import { Button, Select } from "../shared/controls";
import { useTrait } from "../shared/hooks";
import type { PipelineModel, SoundState } from "./messages";

/** Only a Lab can play a clip, which it does by going Live. */
export interface Playing {
  isLive: boolean;
  setLive: (live: boolean) => void;
}

function clock(seconds: number): string {
  const hundredths = Math.round(100 * seconds);
  const rest = ((hundredths % 6000) / 100).toFixed(2).padStart(5, "0");
  return `${Math.floor(hundredths / 6000)}:${rest}`;
}

function Pieces({
  model,
  input: name,
  rate,
  piece,
  choices,
}: { model: PipelineModel } & SoundState) {
  return (
    <>
      <span className="al-muted" title="The sound is resampled to this rate">
        {rate / 1000} kHz,{choices.length === 0 && ` ${piece}`}
      </span>
      {choices.length > 0 && (
        <Select
          label="Sound in each run"
          value={piece}
          options={[...new Set([...choices, piece])]}
          onChange={(choice) => send(model, "piece", { name, choice })}
        />
      )}
    </>
  );
}

/** Where the input is in its video or its sound. */
export function Scrubber({ model, playing }: { model: PipelineModel; playing?: Playing }) {
  const clip = useTrait(model, "_clip");
  const since = useTrait(model, "_state_since");
  const requests = useMemo(() => new Requests(model, "seek"), [model]);
  const [held, setHeld] = useState<number | null>(null);
  if (!clip) return null;
  const { title, frame, count, seconds, problem, sound } = clip;
  const unit = sound ? "piece" : "frame";
  const wanted = () => requests.pending.frame ?? frame;
  const step = (by: number) =>
    requests.ask({ frame: Math.min(count - 1, Math.max(0, wanted() + by)) });
  return (
    <nav className="al-scrubber" aria-label="Clip" title={title}>
      {playing && (
        <Button
          icon={playing.isLive ? "pause" : "play"}
          title={playing.isLive ? "Pause the clip" : "Play the clip"}
          disabled={count < 2}
          onClick={() => playing.setLive(!playing.isLive)}
        />
      )}
      <Button icon="left" title={`Previous ${unit}`} onClick={() => step(-1)} />
      <Button icon="right" title={`Next ${unit}`} onClick={() => step(1)} />
      <input
        type="range"
        aria-label="Place in the clip"
        aria-valuetext={`${unit} ${frame + 1} of ${count}`}
        min={0}
        max={count - 1}
        value={held ?? wanted()}
        onPointerDown={() => setHeld(frame)}
        onLostPointerCapture={() => setHeld(null)}
        onPointerUp={() => setHeld(null)}
        onChange={({ target }) => {
          setHeld((held) => (held === null ? null : target.valueAsNumber));
          requests.ask({ frame: target.valueAsNumber });
        }}
      />
      <output>
        {clock(seconds)}{" "}
        <span className="al-muted">
          {frame + 1} of {count}
        </span>
      </output>
      {sound && <Pieces model={model} {...sound} />}
      {since !== null && (
        <span
          className="al-muted"
          title="After a jump or an edit, state starts afresh a little earlier"
        >
          state from {clock(since)}
        </span>
      )}
      {problem && (
        <span className="al-warning" title={problem}>
          cut short
        </span>
      )}
    </nav>
  );
}
