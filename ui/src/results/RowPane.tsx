import { MessageSquareText } from "lucide-react";

import { type ColumnInfo, commands, type Detail, type Label, useAction, useAsk } from "../backend";
import { Button, Waiting } from "../parts/controls";
import { labelKeys, useKeys } from "../parts/keys";
import { useSettled } from "../parts/settled";
import { LabelButtons, MarkedText, VerdictBars } from "../parts/stance";
import { NAMES } from "../words";
import { DeleteButton } from "./DeleteButton";

interface Props {
  columns: ColumnInfo[];
  classifier: string;
  onDeleted: () => void;
}

export function RowPane({ id, ...rest }: Props & { id: number | null }) {
  const detail = useAsk("detail", [id ?? 0], { enabled: id !== null, smooth: true });
  return (
    <section className="card pane" aria-label="Selected row" tabIndex={0}>
      {id === null ? (
        <p className="muted">Select a row to see its text, its evidence and the reason.</p>
      ) : detail.data ? (
        <Shown key={detail.data.row.id} detail={detail.data} current={!detail.isPlaceholderData} {...rest} />
      ) : (
        <Waiting error={detail.error}>Opening</Waiting>
      )}
    </section>
  );
}

/** `current` is false for the moment in which this row stands in for a newly selected one. */
function Shown({
  detail: { row, explanation },
  current,
  columns,
  classifier,
  onDeleted,
}: Props & { detail: Detail; current: boolean }) {
  const judged = Boolean(row.verdict?.probabilities);
  // Not for every row that the cursor only passes over.
  const stayed = useSettled(true, 200, false);
  const evidence = useAsk("evidence", [row.id], { enabled: judged && stayed && !explanation, version: classifier });
  const explain = useAction(commands.explain);
  const correct = useAction(commands.correct);
  const choose = (label: Label) => current && correct.run(row.id, label === row.corrected ? null : label);
  useKeys({ ...labelKeys(choose), r: () => judged && explain.run(row.id) });
  const cells = columns.filter((column) => row.cells[column.id] !== undefined);
  return (
    <>
      <h2>{row.pair.target}</h2>
      {row.pair.context && <p className="muted">{row.pair.context}</p>}
      <MarkedText text={row.pair.text} evidence={explanation?.evidence ?? evidence.data} />
      {explanation ? (
        <div className="reason">
          <p>
            {NAMES[explanation.rationale.stance]}, because {explanation.rationale.reason}.
          </p>
          <p className="muted small">A language model wrote this after the verdict. It can be wrong.</p>
        </div>
      ) : (
        judged && (
          <Button icon={MessageSquareText} busy={explain.busy} onClick={() => explain.run(row.id)}>
            {explain.busy ? "Writing the reason" : "Write the reason"}
          </Button>
        )
      )}
      {row.verdict ? <VerdictBars verdict={row.verdict} /> : <p className="muted">Not analysed yet.</p>}
      <h3>Your label{row.given && `. The file says: ${NAMES[row.given].toLowerCase()}`}</h3>
      <LabelButtons chosen={row.corrected} onChoose={choose} />
      {cells.length > 0 && (
        <dl>
          {cells.map((column) => (
            <div key={column.id}>
              <dt>{column.name}</dt>
              <dd>{row.cells[column.id]}</dd>
            </div>
          ))}
        </dl>
      )}
      {current && <DeleteButton what="this response" erase={() => commands.deleteRow(row.id)} onDeleted={onDeleted} />}
    </>
  );
}
