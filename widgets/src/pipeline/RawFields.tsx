import { useEffect, useState } from "react";
import { ask, type Model, send } from "../shared/connection";

type Fields = Record<"width" | "height" | "format" | "pitch" | "frame", string>;

/** The layout of the raw frames that are opened or dropped from now on. */
export function RawFields({ model }: { model: Model }) {
  const [fields, setFields] = useState<Fields | null>(null);
  useEffect(() => {
    ask<Fields>(model, "raw").then(setFields);
  }, [model]);
  if (!fields) return null;
  return (
    <>
      <div className="al-heading">Raw frames</div>
      <div className="al-muted">Fill in first, unless named like a_640x480.nv12</div>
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
              send(model, "raw", { [name]: target.value });
            }}
          />
        ))}
      </div>
    </>
  );
}
