import { useEffect, useRef, useState } from "react";
import { upload } from "../pipeline/upload";
import { ask, type Model, send } from "../shared/connection";
import { Button, Select } from "../shared/controls";
import { useTrait } from "../shared/hooks";

interface Choice {
  kind: "backend" | "sample" | "file";
  name: string;
  /** As Python names the rival, once it is chosen. */
  title: string;
}

/** What the Compare tab holds the pipeline against: a back end or another model. */
export function Rival({ model, backends }: { model: Model; backends: string[] }) {
  const chooser = useRef<HTMLInputElement>(null);
  const current = useTrait<string>(model, "_rival_name");
  const samples = useTrait<Record<string, string>>(model, "_samples");
  const [files, setFiles] = useState<string[]>([]);
  useEffect(() => {
    ask<string[]>(model, "list").then(setFiles);
  }, [model]);
  const choices = [
    ...backends.map((name): Choice => ({ kind: "backend", name, title: name })),
    ...files
      .filter((name) => /\.(tflite|json)$/i.test(name))
      .map((name): Choice => ({ kind: "file", name, title: name })),
    ...Object.entries(samples).map(([name, title]): Choice => ({ kind: "sample", name, title })),
  ];
  return (
    <span className="al-rival">
      <span className="al-muted">against</span>
      <Select
        label="Compare with"
        value={current}
        options={[...new Set([...choices.map((choice) => choice.title), current])]}
        text={(title) => (backends.includes(title) ? `the ${title} back end` : title)}
        onChange={(title) => {
          const choice = choices.find((each) => each.title === title);
          if (choice) send(model, "rival", { kind: choice.kind, name: choice.name });
        }}
      />
      <Button icon="open" onClick={() => chooser.current?.click()}>
        Another model…
      </Button>
      <input
        ref={chooser}
        type="file"
        hidden
        onChange={(event) => {
          const file = event.target.files?.[0];
          if (file) upload(model, file, "upload_rival");
          event.target.value = "";
        }}
      />
    </span>
  );
}
