import { type Ref, use } from "react";
import { OpenFiles, type Role } from "./opening";

interface Props {
  ref: Ref<HTMLInputElement>;
  /** What a chosen model does. */
  modelRole: Role;
  isForFolder?: boolean;
  onChosen?: () => void;
}

/** The browser's own dialog for files. It is hidden: click it through its `ref`. */
export function Chooser({ ref, modelRole, isForFolder = false, onChosen }: Props) {
  const open = use(OpenFiles);
  return (
    <input
      ref={ref}
      type="file"
      multiple
      hidden
      {...(isForFolder && { webkitdirectory: "" })}
      onChange={({ target }) => {
        const given = [...(target.files ?? [])].flatMap((file) => {
          const parts = file.webkitRelativePath.split("/");
          return parts.length > 2 ? [] : { file, folder: isForFolder ? (parts[0] ?? null) : null };
        });
        open(given, modelRole);
        target.value = "";
        onChosen?.();
      }}
    />
  );
}
