import { type ComponentProps, useEffect, useState } from "react";
import { Button } from "./controls";

/** Not navigator.clipboard, which a JupyterLab that a board serves over plain HTTP lacks. */
function copy(text: string): boolean {
  const fill = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
    event.stopPropagation();
  };
  window.addEventListener("copy", fill, true);
  const copied = document.execCommand("copy");
  window.removeEventListener("copy", fill, true);
  return copied;
}

type Props = ComponentProps<"button"> & { text: () => Promise<string | null> };

export function CopyButton({ text, children, ...rest }: Props) {
  const [outcome, setOutcome] = useState("");
  useEffect(() => {
    const timer = outcome ? setTimeout(() => setOutcome(""), 2000) : undefined;
    return () => clearTimeout(timer);
  }, [outcome]);
  const onClick = async () =>
    setOutcome(copy((await text()) ?? "") ? "Copied" : "Not copied: try again");
  return (
    <Button icon="copy" onClick={onClick} {...rest}>
      {outcome || children}
    </Button>
  );
}
