import { useRef, useState } from "react";
import { send } from "../../shared/connection";
import { Button } from "../../shared/controls";
import { useTrait } from "../../shared/hooks";
import type { PipelineModel } from "../messages";
import { Chooser } from "./Chooser";
import { useEntries } from "./opening";
import { RawFields } from "./RawFields";

interface Props {
  model: PipelineModel;
  close: () => void;
  startCamera: () => void;
}

export function OpenPanel({ model, close, startCamera }: Props) {
  const chooser = useRef<HTMLInputElement>(null);
  const folderChooser = useRef<HTMLInputElement>(null);
  const [path, setPath] = useState("");
  const [files] = useEntries(model);
  const samples = useTrait(model, "_samples");
  const examples = useTrait(model, "_examples");

  function open(path: string) {
    send(model, "open", { path });
    close();
  }

  return (
    <>
      <Button className="al-primary" onClick={() => chooser.current?.click()}>
        Choose a photo, a model or a pipeline…
      </Button>
      <Button className="al-outlined" onClick={() => folderChooser.current?.click()}>
        Choose a folder of images…
      </Button>
      <Button
        className="al-outlined"
        onClick={() => {
          startCamera();
          close();
        }}
      >
        Use this computer's camera
      </Button>
      <Chooser ref={chooser} modelRole="replace" onChosen={close} />
      <Chooser ref={folderChooser} modelRole="replace" isForFolder onChosen={close} />
      <div className="al-heading">Or an example, with a short guide</div>
      <div className="al-examples">
        {examples.map(({ name, title, summary }) => (
          <Button
            key={name}
            className="al-outlined"
            title={summary}
            onClick={() => {
              send(model, "example", { name });
              close();
            }}
          >
            {title}
          </Button>
        ))}
      </div>
      <div className="al-heading">Or from the notebook's folder</div>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          open(path);
        }}
      >
        <input
          className="al-input"
          aria-label="Path to open"
          placeholder="path"
          spellCheck={false}
          value={path}
          onChange={(event) => setPath(event.target.value)}
        />
        <Button type="submit" className="al-outlined" disabled={!path}>
          Open path
        </Button>
      </form>
      <div className="al-files">
        {files
          .map(({ name }) => name)
          .filter((file) => file.includes(path))
          .map((file) => (
            <Button key={file} onClick={() => open(file)}>
              <span className="al-ellipsis">{file}</span>
            </Button>
          ))}
      </div>
      <RawFields model={model} />
      <div className="al-heading">Or a model that comes with armlab</div>
      <div className="al-files">
        {Object.entries(samples).map(([name, title]) => (
          <Button
            key={name}
            onClick={() => {
              send(model, "sample", { name });
              close();
            }}
          >
            {title}
          </Button>
        ))}
      </div>
    </>
  );
}
