import { useQueries } from "@tanstack/react-query";
import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowDown, ArrowUp, UserCheck } from "lucide-react";
import { type KeyboardEvent, useEffect, useEffectEvent, useRef, useState } from "react";

import { type Filter, question, type Row, type Sort, type SortBy } from "../backend";
import { Empty, Problem } from "../parts/controls";
import { Badge, likeliest } from "../parts/stance";
import { NAMES, percent } from "../words";

const PAGE = 100;
const ROW_HEIGHT = 40;
/** Browsers cannot scroll through much more than this many rows. Filters and exports reach the rest. */
const MOST_ROWS = 750_000;
const STEPS: Record<string, number> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 10,
  PageUp: -10,
  End: Infinity,
  Home: -Infinity,
};

interface Props {
  filter: Filter;
  sort: Sort;
  setSort: (sort: Sort) => void;
  count: number | undefined;
  dated: boolean;
  selected: number | null;
  onSelect: (id: number) => void;
}

/** Only the rows in view exist, and they come from the project a page at a time. */
export function RowTable({ filter, sort, setSort, count, dated, selected, onSelect }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const total = Math.min(count ?? 0, MOST_ROWS);
  const list = useVirtualizer({
    count: total,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
    paddingStart: ROW_HEIGHT,
    scrollPaddingStart: ROW_HEIGHT,
  });
  const items = list.getVirtualItems();
  const wanted = [...new Set(items.map((item) => Math.floor(item.index / PAGE)))];
  const pages = useQueries({ queries: wanted.map((page) => question("page", [filter, sort, page * PAGE, PAGE])) });
  const rowAt = (index: number) => pages[wanted.indexOf(Math.floor(index / PAGE))]?.data?.[index % PAGE];

  const [cursor, setCursor] = useState(0);
  const atCursor = rowAt(cursor)?.id;
  const follow = useEffectEvent(onSelect);
  useEffect(() => {
    if (atCursor !== undefined) follow(atCursor);
  }, [atCursor]);
  const move = (event: KeyboardEvent) => {
    const step = STEPS[event.key];
    if (step === undefined) return;
    event.preventDefault();
    const next = Math.max(0, Math.min(total - 1, cursor + step));
    setCursor(next);
    list.scrollToIndex(next);
  };

  const header = (title: string, by?: SortBy) => (
    <div
      role="columnheader"
      className={by}
      aria-sort={by === sort.by ? (sort.descending ? "descending" : "ascending") : undefined}
    >
      {by ? (
        <button type="button" onClick={() => setSort({ by, descending: by === sort.by && !sort.descending })}>
          {title} {by === sort.by && (sort.descending ? <ArrowDown aria-hidden /> : <ArrowUp aria-hidden />)}
        </button>
      ) : (
        title
      )}
    </div>
  );
  const error = pages.find((page) => page.error)?.error;
  return (
    <section className="card flush table" aria-label="Rows">
      <div
        ref={scroller}
        role="grid"
        className={dated ? "dated" : ""}
        tabIndex={0}
        aria-label="Rows"
        aria-rowcount={total + 1}
        aria-activedescendant={atCursor === undefined ? undefined : `row-${atCursor}`}
        onKeyDown={move}
      >
        <div role="rowgroup" style={{ height: list.getTotalSize() }}>
          <div role="row" className="head">
            {header("No.", "record")}
            {header("Text")}
            {header("Target", "target")}
            {header("Stance", "stance")}
            {header("Sure", "confidence")}
            {dated && header("Date", "date")}
          </div>
          {items.map(({ index, start }) => {
            const row = rowAt(index);
            return (
              row && (
                <div
                  key={index}
                  id={`row-${row.id}`}
                  role="row"
                  aria-rowindex={index + 2}
                  aria-selected={row.id === selected}
                  style={{ top: start }}
                  onClick={() => setCursor(index)}
                >
                  <Cells row={row} dated={dated} />
                </div>
              )
            );
          })}
        </div>
      </div>
      {error && <Problem error={error} />}
      {count === 0 && <Empty title="No row matches">Try fewer words, or clear the filters.</Empty>}
    </section>
  );
}

function Cells({ row, dated }: { row: Row; dated: boolean }) {
  const label = row.corrected ?? row.given;
  const probabilities = row.verdict?.probabilities;
  const predicted = probabilities && likeliest(probabilities);
  const shown = label ?? predicted;
  const overruled = label && predicted && predicted !== row.stance;
  return (
    <>
      <div role="gridcell" className="muted">
        {row.record}
      </div>
      <div role="gridcell">{row.pair.text}</div>
      <div role="gridcell" className="muted">
        {row.pair.target}
      </div>
      <div role="gridcell" className="row">
        {shown ? <Badge label={shown} /> : <span className="muted">{row.verdict ? "No stance" : "Waiting"}</span>}
        {label && <UserCheck className="muted" role="img" aria-label="Labelled by a person" />}
      </div>
      <div role="gridcell" className="muted">
        {overruled ? (
          <s title="What the classifier said">{NAMES[predicted]}</s>
        ) : (
          predicted && percent(probabilities[predicted])
        )}
      </div>
      {dated && (
        <div role="gridcell" className="muted date">
          {row.date}
        </div>
      )}
    </>
  );
}
