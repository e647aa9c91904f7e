import { useEffect, useState } from "react";
import type { Bitmap } from "../shared/bitmap";
import { type Model, send } from "../shared/connection";
import { useMessage } from "../shared/hooks";

export interface Thumbnail extends Bitmap {
  name: string;
  /** What the tensor says, such as a classifier's best label. */
  answer: string | null;
}

interface News {
  pictures: Omit<Thumbnail, "pixels">[];
  gone: string[];
}

/** Each tensor's picture, by name. Python sends only those that have changed. */
export function useThumbnails(model: Model): Map<string, Thumbnail> {
  const [thumbnails, setThumbnails] = useState(new Map<string, Thumbnail>());
  useMessage<News>(model, "thumbnails", ({ pictures, gone }, buffers) =>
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
  return thumbnails;
}
