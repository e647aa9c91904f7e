import { useCallback, useEffect, useEffectEvent, useState, useSyncExternalStore } from "react";
import { type Messages, type Model, stateOf } from "./connection";

/** The value of a `State`. Python owns it: change it by `send`ing a request. */
export function useTrait<M extends Messages, K extends keyof M["state"] & string>(
  model: Model<M>,
  name: K,
) {
  const subscribe = useCallback(
    (notify: () => void) => {
      model.on(`change:${name}`, notify);
      return () => model.off(`change:${name}`, notify);
    },
    [model, name],
  );
  return useSyncExternalStore(subscribe, () => stateOf(model, name));
}

/** Hears an `Event` of the Python view. */
export function useMessage<M extends Messages, E extends keyof M["events"] & string>(
  model: Model<M>,
  event: E,
  handle: (values: M["events"][E], buffers: DataView[]) => void,
) {
  const onMessage = useEffectEvent(handle);
  useEffect(() => {
    const listener = (message: { event: string; values: never }, buffers: DataView[]) => {
      if (message.event === event) onMessage(message.values, buffers);
    };
    model.on("msg:custom", listener);
    return () => model.off("msg:custom", listener);
  }, [model, event]);
}

function watchTheme(notify: () => void) {
  const observer = new MutationObserver(notify);
  observer.observe(document.body, { attributeFilter: ["data-jp-theme-light"] });
  return () => observer.disconnect();
}

/** For canvases, which must be drawn again when the theme changes. */
export function useTheme(): "light" | "dark" {
  return useSyncExternalStore(watchTheme, () =>
    document.body.dataset.jpThemeLight === "false" ? "dark" : "light",
  );
}

export interface Size {
  width: number;
  height: number;
}

/** A ref to put on an element, and that element's size in CSS pixels. */
export function useSize(): [(element: HTMLElement | null) => void, Size] {
  const [size, setSize] = useState({ width: 0, height: 0 });
  const ref = useCallback((element: HTMLElement | null) => {
    if (!element) return;
    const observer = new ResizeObserver(() =>
      setSize({ width: element.clientWidth, height: element.clientHeight }),
    );
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return [ref, size];
}
