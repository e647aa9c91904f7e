import { useCallback, useEffect, useEffectEvent, useState, useSyncExternalStore } from "react";
import type { Model } from "./connection";

/** The value of a synced trait. Python owns it: change it by `send`ing an action. */
export function useTrait<T>(model: Model, name: string): T {
  const subscribe = useCallback(
    (notify: () => void) => {
      model.on(`change:${name}`, notify);
      return () => model.off(`change:${name}`, notify);
    },
    [model, name],
  );
  return useSyncExternalStore(subscribe, () => model.get(name) as T);
}

/** Hears what the Python view sends with `_emit(event, values, buffers)`. */
export function useMessage<T>(
  model: Model,
  event: string,
  handle: (values: T, buffers: DataView[]) => void,
) {
  const onMessage = useEffectEvent(handle);
  useEffect(() => {
    const listener = (message: { event: string; values: T }, buffers: DataView[]) => {
      if (message.event === event) onMessage(message.values, buffers);
    };
    model.on("msg:custom", listener);
    return () => model.off("msg:custom", listener);
  }, [model, event]);
}

/** The model of another view, whose `model_id` is in a trait. Null until it has arrived. */
export function useChild(model: Model, trait: string): Model | null {
  const id = useTrait<string>(model, trait);
  const [child, setChild] = useState<Model | null>(null);
  useEffect(() => {
    model.widget_manager.get_model(id).then(setChild);
  }, [model, id]);
  return child;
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
