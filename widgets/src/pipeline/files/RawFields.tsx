import { useState } from "react";
import { send, stateOf } from "../../shared/connection";
import type { PipelineModel } from "../messages";

/** The layout of the raw frames whose names do not give one. */
export function RawFields({ model }: { model: PipelineModel }) {
  const [fields, setFields] = useState(() => stateOf(model, "_raw_fields"));
  return (
    <>
      <div className="al-heading">Raw frames</div>
      <div className="al-muted">For those that are not named like a_640x480.nv12</div>
      <div style={{ display: "flex", gap: 4 }}>
        {Object.entries(fields).map(([name, text]) => (
          <input
            key={name}
            className="al-input"
            aria-label={`Raw ${name}`}
            title={name === "pitch" ? "Bytes from one row to the next" : name}
            placeholder={name}
            spellCheck={false}
            value={text}
            onChange={({ target }) => {
              setFields({ ...fields, [name]: target.value });
              send(model, "raw_field", { name, text: target.value });
            }}
          />
        ))}
      </div>
    </>
  );
}
