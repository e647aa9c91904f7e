import { createContext, type ReactNode, useEffect, useState } from "react";
import { send } from "../../shared/connection";
import { useMessage } from "../../shared/hooks";
import type { PipelineModel, Thumbnail } from "../messages";

type Pictures = Map<string, Thumbnail & { pixels: DataView }>;

export const Thumbnails = createContext<Pictures>(new Map());

/** Provides each tensor's picture, by name. Python sends only those that have changed. */
export function WithThumbnails({ model, children }: { model: PipelineModel; children: ReactNode }) {
  const [thumbnails, setThumbnails] = useState<Pictures>(new Map());
  useMessage(model, "_thumbnails_changed", ({ pictures, gone }, buffers) =>
    setThumbnails((old) => {
      const now = new Map(old);
      for (const name of gone) now.delete(name);
      pictures.forEach((picture, index) => {
        now.set(picture.name, { ...picture, pixels: buffers[index] as DataView });
      });
      return now;
    }),
  );
  useEffect(() => send(model, "thumbnails"), [model]);
  return <Thumbnails value={thumbnails}>{children}</Thumbnails>;
}
