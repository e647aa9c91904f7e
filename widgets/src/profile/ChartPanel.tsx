import {
  type KeyboardEvent,
  type ReactNode,
  useEffect,
  useEffectEvent,
  useRef,
  useState,
} from "react";
import type { AnyModel } from "../shared/connection";
import { type Size, useSize, useTheme } from "../shared/hooks";
import { Surface } from "../shared/surface";
import { Chart, type Content } from "./bokeh";
import { Limit } from "./contents";
import type { Charts } from "./messages";
import type { Point } from "./times";

interface Props {
  model: AnyModel;
  charts: Charts;
  name: string;
  title: string;
  note: string;
  content: (limit: Limit, size: Size) => Content | undefined;
  /** Controls beside the heading. */
  children?: ReactNode;
  onHover: (point: Point | null) => void;
  onClick?: (point: Point) => void;
  onKeyDown?: (event: KeyboardEvent) => void;
}

/** One Bokeh figure under a heading. Bokeh starts once the panel has a size. */
export function ChartPanel(props: Props) {
  const { model, charts, name, title, note, content, children, onHover, onClick, onKeyDown } =
    props;
  const [sizeRef, { width, height }] = useSize();
  const holder = useRef<HTMLDivElement>(null);
  const [chart, setChart] = useState<Chart | null>(null);
  const [limit] = useState(() => new Limit());
  const [wasShown, setWasShown] = useState(false);
  if (width > 0 && !wasShown) setWasShown(true);
  const theme = useTheme();

  useEffect(() => {
    if (!wasShown || !holder.current) return;
    const embedded = Chart.embed(model, charts.script, charts.figures[name], holder.current);
    // Thrown from a state's update, a failure reaches the view's frame.
    embedded.then(setChart, (error) =>
      setChart(() => {
        throw error;
      }),
    );
    return () =>
      void embedded.then(
        (made) => made.remove(),
        () => {},
      );
  }, [model, charts, name, wasShown]);

  useEffect(() => {
    if (theme) chart?.followTheme();
  }, [chart, theme]);

  // At most one drawing a frame, however fast the runs arrive.
  const show = useEffectEvent(() => {
    const shown = content(limit, { width, height });
    if (shown) chart?.show(shown);
  });
  const frame = useRef(0);
  useEffect(() => {
    if (!chart || !content || !width || !height) return;
    frame.current ||= requestAnimationFrame(() => {
      frame.current = 0;
      show();
    });
  }, [chart, content, width, height]);
  useEffect(() => () => cancelAnimationFrame(frame.current), []);

  return (
    <section className={`al-chart al-chart-${name}`}>
      <header>
        <span className="al-heading">{title}</span>
        <span className="al-muted al-ellipsis" title={note}>
          {note}
        </span>
        {children}
      </header>
      <Surface
        ref={sizeRef}
        label={title}
        aria-busy={!chart}
        onKeyDown={onKeyDown}
        onPointerMove={(event) => chart && onHover(chart.locate(event))}
        onPointerLeave={() => onHover(null)}
        onClick={(event) => chart && onClick?.(chart.locate(event))}
      >
        <div ref={holder} />
      </Surface>
    </section>
  );
}
