import "./evaluation.css";
import { formatShare } from "../compare/errors";
import { type Bitmap, paint } from "../shared/bitmap";
import { plural } from "../shared/instrument";
import type { Mistakes as Found } from "./messages";

function Confusion({ truth, classes, counts }: Found) {
  const isShort = classes.every((name) => name.length <= 3);
  const most = Math.max(1, ...counts.flatMap((row, y) => row.filter((_, x) => x !== y)));
  const strength = (row: number[], x: number, y: number) =>
    x === y ? (row[x] ?? 0) / row.reduce((a, b) => a + b) : (row[x] ?? 0) / most;
  return (
    <figure className="al-confusion">
      <figcaption className="al-muted">{truth} ↓ · predicted →</figcaption>
      <table aria-label="Confusion matrix">
        <thead>
          <tr>
            <td />
            {classes.map((name, x) => (
              <th key={x} title={name} data-upright={isShort}>
                <span>{name}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {counts.map((row, y) => (
            <tr key={y} hidden={!row.some(Boolean)}>
              <th title={classes[y]}>{classes[y]}</th>
              {row.map((count, x) => (
                <td
                  key={x}
                  data-right={x === y}
                  title={`${plural(count, "sample")} of ${classes[y]} read as ${classes[x]}`}
                  style={
                    { "--strength": count ? `${20 + 45 * strength(row, x, y)}%` : "0%" } as object
                  }
                >
                  {count || ""}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </figure>
  );
}

function Thumbnail({ picture }: { picture: Bitmap }) {
  return <canvas ref={(canvas) => void (canvas && paint(canvas, picture))} />;
}

interface Props {
  mistakes: Found;
  opened?: number;
  onOpen: (index: number) => void;
}

/** The confusion matrix, and the worst cases as pictures. */
export function Mistakes({ mistakes, opened, onOpen }: Props) {
  const { classes, worst, truth } = mistakes;
  return (
    <div className="al-mistakes">
      {classes.length > 0 && <Confusion {...mistakes} />}
      <figure className="al-cases">
        <figcaption className="al-muted">
          {worst.length > 0
            ? "Worst cases: click one to open it in the Lab"
            : `Every answer is the same as the ${truth}'s.`}
        </figcaption>
        <div>
          {worst.map(({ name, expected, predicted, error, picture }, index) => (
            <button
              key={name}
              type="button"
              title={expected ? `${name}: ${expected}, read as ${predicted}` : name}
              aria-pressed={index === opened}
              onClick={() => onOpen(index)}
            >
              <Thumbnail picture={picture} />
              <span className="al-ellipsis">{expected || name}</span>
              <span className="al-ellipsis al-warning">
                {expected ? `→ ${predicted}` : `off by ${formatShare(error)}`}
              </span>
            </button>
          ))}
        </div>
      </figure>
    </div>
  );
}
