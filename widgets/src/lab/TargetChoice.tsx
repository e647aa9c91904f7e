import { useState } from "react";
import { send } from "../shared/connection";
import { Select } from "../shared/controls";
import { useTrait } from "../shared/hooks";
import type { LabModel } from "./messages";

const NEW_BOARD = "a board, through ssh…";

/** The menu of targets. Its last entry asks for a host, and only Enter connects to that. */
export function TargetChoice({ model }: { model: LabModel }) {
  const { target, targets } = useTrait(model, "_options");
  const [isAsking, setAsking] = useState(false);
  const [host, setHost] = useState("");
  if (!isAsking) {
    return (
      <Select
        label="Compile for"
        value={target}
        options={[...targets, NEW_BOARD]}
        onReach={() => send(model, "targets")}
        onChange={(target) =>
          target === NEW_BOARD ? setAsking(true) : send(model, "options", { target })
        }
      />
    );
  }
  return (
    <input
      ref={(input) => input?.focus()}
      className="al-input al-host"
      aria-label="The board's host for ssh"
      title="Enter connects, and Escape goes back"
      placeholder="pi@raspberrypi.local"
      spellCheck={false}
      value={host}
      onChange={(event) => setHost(event.target.value)}
      onBlur={() => setAsking(false)}
      onKeyDown={({ key }) => {
        if (key === "Enter" && host.trim()) send(model, "board", { host });
        if (key === "Enter" || key === "Escape") setAsking(false);
      }}
    />
  );
}
