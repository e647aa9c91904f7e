import { Listing } from "../code/Listing";
import { send } from "../shared/connection";
import { Swatch } from "../shared/controls";
import { useTrait } from "../shared/hooks";
import { formatCount } from "../shared/instrument";
import type { Instant, MicroscopeModel } from "./messages";

/** The line of C, the calls that it was inlined into, and the instructions as they ran. */
export function Code({ model, instant }: { model: MicroscopeModel; instant: Instant }) {
  const source = useTrait(model, "_source");
  const { calls, call, listing, index } = instant;
  const shown = calls[call];
  return (
    <div className="al-scope-code">
      <div className="al-scope-source">
        <header>
          <select
            className="al-select al-mono"
            aria-label="Function"
            title="This line's function, and those that it was inlined into"
            value={call}
            onChange={({ target }) => {
              const chosen = Number(target.value);
              send(model, "call", { function: chosen ? (calls[chosen]?.function ?? null) : null });
            }}
          >
            {calls.map((each, depth) => (
              <option key={depth} value={depth}>
                {each.function}
              </option>
            ))}
          </select>
          <span className="al-muted al-ellipsis al-keep-end" title={shown?.file}>
            <bdi>{shown?.file && `${shown.file}:${shown.line}`}</bdi>
          </span>
        </header>
        {source?.text ? (
          <Listing
            label="C source"
            language="c"
            text={source.text}
            firstLine={source.firstLine}
            line={shown?.line}
          />
        ) : (
          <div className="al-empty">This is the C library, or code that calls the kernel.</div>
        )}
      </div>
      <ol className="al-scope-listing al-mono" aria-label="Instructions">
        {listing.map((each) => {
          const [mnemonic, ...operands] = each.text.split(" ");
          return (
            <li key={each.index}>
              <button
                type="button"
                tabIndex={-1}
                data-kind={each.kind}
                aria-current={each.index === index}
                title={each.text}
                onClick={(event) => {
                  send(model, "seek", { index: each.index });
                  // This line may leave the list, and the keys must go on working.
                  event.currentTarget.closest<HTMLElement>(".al-scope")?.focus();
                }}
              >
                <small>{formatCount(each.index)}</small>
                <b>{mnemonic}</b>
                <span className="al-ellipsis">{operands.join(" ")}</span>
                {each.colour && <Swatch colour={each.colour} />}
              </button>
            </li>
          );
        })}
      </ol>
    </div>
  );
}
