import { useState } from "react";

import { commands, type Side, useAction, useAsk } from "../backend";
import { Button, Empty, Heading, Waiting } from "../parts/controls";
import { Badge } from "../parts/stance";
import { RowPane } from "../results/RowPane";
import { counted } from "../words";
import { OneTarget, type TargetProps } from "./OneTarget";

export function Reasons({ overview: { contents, classifier }, job, target, setTarget }: TargetProps) {
  const sides = useAsk("reasons", [target]);
  const find = useAction(commands.findReasons);
  const [selected, select] = useState<number | null>(null);
  return (
    <>
      <Heading
        title="Main reasons"
        about="Passages that make the same point, word for word. A language model only names each group."
      >
        <OneTarget contents={contents} target={target} setTarget={setTarget} />
      </Heading>
      {sides.data === undefined ? (
        <Waiting error={sides.error}>Opening</Waiting>
      ) : sides.data === null ? (
        <Empty title="What do people argue?">
          <p>
            Edda reads up to 300 texts on each side, which can take a few minutes. After a change it reads only what is
            new.
          </p>
          <Button
            look="primary"
            busy={find.busy}
            disabled={job !== null || contents.judged === 0}
            onClick={() => find.run(target)}
          >
            Find the main reasons
          </Button>
        </Empty>
      ) : (
        <div className="rows">
          <div className="stack sides">
            {sides.data.map((side) => (
              <OneSide key={side.stance} side={side} selected={selected} onSelect={select} />
            ))}
          </div>
          <RowPane id={selected} columns={contents.columns} classifier={classifier} onDeleted={() => select(null)} />
        </div>
      )}
    </>
  );
}

function OneSide({
  side,
  selected,
  onSelect,
}: {
  side: Side;
  selected: number | null;
  onSelect: (row: number) => void;
}) {
  return (
    <section className="card stack" aria-label={side.stance}>
      <div className="row">
        <Badge label={side.stance} />
        <span className="muted small">
          Uncorrected counts among {counted(side.read, "distinct text")}, from {counted(side.rows, "row")}
        </span>
      </div>
      {side.reasons.length === 0 && <p className="muted">No reason recurs.</p>}
      {side.reasons.map(({ name, quotes }, place) => (
        <details key={place}>
          <summary>
            <strong>{name}</strong> <span className="tag">{counted(quotes.length, "text")}</span>
          </summary>
          {quotes.map(({ row, passage }) => (
            <button
              key={row}
              type="button"
              className="quote"
              aria-pressed={row === selected}
              onClick={() => onSelect(row)}
            >
              {passage}
            </button>
          ))}
        </details>
      ))}
    </section>
  );
}
