import { useEffect, useRef, useState } from "react";
import { ask, type Model, send } from "../shared/connection";
import { Button } from "../shared/controls";
import { useTrait } from "../shared/hooks";
import { RawFields } from "./RawFields";

interface Props {
  model: Model;
  onFiles: (files: File[], folder?: string) => void;
  close: () => void;
}

export function OpenPanel({ model, onFiles, close }: Props) {
  const chooser = useRef<HTMLInputElement>(null);
  const folderChooser = useRef<HTMLInputElement>(null);
  const [path, setPath] = useState("");
  const [files, setFiles] = useState<string[]>([]);
  const samples = useTrait<Record<string, string>>(model, "_samples");

  useEffect(() => {
    ask<string[]>(model, "list").then(setFiles);
  }, [model]);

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
      <input
        ref={chooser}
        type="file"
        multiple
        hidden
        onChange={(event) => {
          onFiles([...(event.target.files ?? [])]);
          close();
        }}
      />
      <input
        ref={folderChooser}
        type="file"
        {...{ webkitdirectory: "" }}
        hidden
        onChange={(event) => {
          const all = [...(event.target.files ?? [])];
          const own = all.filter((file) => file.webkitRelativePath.split("/").length === 2);
          onFiles(own, all[0]?.webkitRelativePath.split("/")[0] ?? "the folder");
          close();
        }}
      />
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
