import { useState } from "react";
import { ask } from "../shared/connection";
import { Button } from "../shared/controls";
import { download } from "../shared/download";
import type { ProfileModel } from "./messages";

const EXPORTS = [
  { kind: "trace", text: "Trace", ending: ".trace.json", what: "the latest runs, for Perfetto" },
  { kind: "csv", text: "CSV", ending: ".csv", what: "a table by step" },
  { kind: "report", text: "Report", ending: ".html", what: "one page that opens offline" },
] as const;

/** Buttons that download what the view shows. */
export function Exports({ model }: { model: ProfileModel }) {
  const [busy, setBusy] = useState("");
  async function save(kind: (typeof EXPORTS)[number]["kind"], ending: string) {
    setBusy(kind);
    const file = await ask(model, "export", { kind });
    setBusy("");
    const stem = file?.title.replace(/[^\p{L}\p{N}-]+/gu, "_").slice(0, 80) || "profile";
    if (file) download(stem + ending, file.text);
  }
  return EXPORTS.map(({ kind, text, ending, what }) => (
    <Button
      key={kind}
      icon="save"
      title={`Download ${what}`}
      aria-disabled={busy === kind}
      onClick={() => busy === kind || save(kind, ending)}
    >
      {text}
    </Button>
  ));
}
