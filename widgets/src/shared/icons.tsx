const PATHS = {
  open: "M2 12.5v-9h4l1.5 1.5H13v2M2 12.5 4 7h10.5l-2 5.5z",
  save: "M8 2.5v7.5M5 7l3 3 3-3M3 11v2.5h10V11",
  chip: "M4 4h8v8H4zM6.5 1.5V4M9.5 1.5V4M6.5 12v2.5M9.5 12v2.5M1.5 6.5H4M1.5 9.5H4M12 6.5h2.5M12 9.5h2.5",
  undo: "M5.5 3.5l-3 3 3 3M2.5 6.5h7.5a3.25 3.25 0 0 1 0 6.5H7",
  redo: "M10.5 3.5l3 3-3 3M13.5 6.5H6a3.25 3.25 0 0 0 0 6.5h3",
  play: "M4.5 3v10l8-5z",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  pulse: "M1.5 8.5h3l2-5 3 9 2-4h3",
  next: "M3.5 3.5v9l6.5-4.5zM12.5 3.5v9",
  previous: "M12.5 3.5v9L6 8zM3.5 3.5v9",
  loop: "M12.5 5.5A5 5 0 1 0 13 9M12.5 2v3.5H9",
  memory: "M8 2v7M5.5 6.5 8 9l2.5-2.5M2.5 11h11v3h-11zM6 11v3M10 11v3",
  plus: "M8 3.5v9M3.5 8h9",
  minus: "M3.5 8h9",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  arrange: "M1.5 6h4v4h-4zM10.5 2h4v4h-4zM10.5 10h4v4h-4zM5.5 8H8M10.5 4H8v8h2.5",
  fold: "M2 5.5 8 2.5l6 3-6 3zM2 8.2l6 3 6-3M2 10.8l6 3 6-3",
  pin: "M5.5 2.5h5M6.5 2.5V7L4 10h8L9.5 7V2.5M8 10v4",
  copy: "M5.5 5.5h8v8h-8zM10.5 5.5v-3h-8v8h3",
  duplicate: "M5.5 5.5h8v8h-8zM10.5 5.5v-3h-8v8h3M9.5 7.5v4M7.5 9.5h4",
  lasso: "M2.5 5V2.5H5M7 2.5h2M11 2.5h2.5V5M2.5 7v2M2.5 11v2.5H5M8 8l6 2-2.7 1.3L10 14z",
  help: "M5.5 5.5a2.5 2.5 0 1 1 3.7 2.2C8.4 8.2 8 8.7 8 10M8 12.8v.1",
  left: "M10 3.5 5.5 8l4.5 4.5",
  right: "M6 3.5 10.5 8 6 12.5",
  close: "M4 4l8 8M12 4l-8 8",
  trash: "M3 4.5h10M6.5 4.5v-2h3v2M4.5 4.5l.5 9h6l.5-9",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg className="al-icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
