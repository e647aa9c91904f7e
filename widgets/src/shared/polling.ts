import { useCallback } from "react";
import { type Model, send } from "./connection";

/** One widget may be displayed in several places. */
const shownIn = new WeakMap<Model, Set<Element>>();

/** A ref for a `PollingView`'s root: it tells Python when the view comes on and goes off screen. */
export function usePolling(model: Model) {
  return useCallback(
    (element: HTMLElement | null) => {
      if (!element) return;
      const shown = shownIn.get(model) ?? new Set();
      shownIn.set(model, shown);
      let intersects = false;
      const report = (visible: boolean) => {
        const before = shown.size > 0;
        if (visible) shown.add(element);
        else shown.delete(element);
        if (before === shown.size > 0) return;
        try {
          send(model, "visible", { visible });
        } catch (error) {
          // A view also goes off screen when its kernel has gone, and then there is no one to tell.
          if (visible) throw error;
        }
      };
      const update = () => report(intersects && !document.hidden);
      const observer = new IntersectionObserver((entries) => {
        intersects = entries.at(-1)?.isIntersecting ?? false;
        update();
      });
      observer.observe(element);
      document.addEventListener("visibilitychange", update);
      return () => {
        observer.disconnect();
        document.removeEventListener("visibilitychange", update);
        report(false);
      };
    },
    [model],
  );
}

/**
 * Asks Python for changes one message at a time. Those made while it is busy are merged, so a drag
 * never builds a queue.
 */
export class Requests<Values extends object> {
  private waiting: Partial<Values> | null = null;
  private sent: Partial<Values> | null = null;

  constructor(
    private readonly model: Model,
    private readonly action: string,
  ) {}

  /** What has been asked for and may not have come back yet. */
  get pending(): Partial<Values> {
    return { ...this.sent, ...this.waiting };
  }

  ask(changes: Partial<Values>) {
    this.waiting = { ...this.waiting, ...changes };
    if (!this.sent) this.sendNext();
  }

  private sendNext() {
    this.sent = this.waiting;
    this.waiting = null;
    if (!this.sent) return;
    const status = (message: { content: { execution_state: string } }) => {
      if (message.content.execution_state === "idle") this.sendNext();
    };
    this.model.send({ action: this.action, values: this.sent }, { iopub: { status } });
  }
}
