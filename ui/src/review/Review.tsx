import { ArrowRight, Undo2 } from "lucide-react";
import { useState } from "react";

import { commands, type Label, type Row, useAction, useAsk } from "../backend";
import { Button, Empty, Heading, Waiting } from "../parts/controls";
import { labelKeys, useKeys } from "../parts/keys";
import { Badge, likeliest } from "../parts/stance";
import { TargetSelect } from "../results/Filters";
import type { ScreenProps } from "../shell/Project";
import { counted, NAMES, percent } from "../words";
import { Question } from "./Question";

export function Review({ overview: { contents } }: ScreenProps) {
  const [target, setTarget] = useState<number | null>(null);
  return (
    <>
      <Heading
        title="Review"
        about={`The rows that the classifier is least sure of come first. ${counted(contents.labelled, "row")} labelled so far.`}
      >
        <TargetSelect contents={contents} value={target} onChange={setTarget} />
      </Heading>
      <Queue key={target} target={target} analysed={contents.judged > 0} />
    </>
  );
}

interface Step {
  row: Row;
  /** `null` for a row that was skipped. */
  label: Label | null;
}

function Queue({ target, analysed }: { target: number | null; analysed: boolean }) {
  const [version] = useState(Date.now);
  const [steps, setSteps] = useState<Step[]>([]);
  // Rows from earlier batches. One whose step is undone comes before the current batch again.
  const [earlier, setEarlier] = useState<Row[]>([]);
  const batch = useAsk("reviewQueue", [target, earlier.map((row) => row.id)], { version: [version, analysed] });
  const rows = [...earlier, ...(batch.data ?? [])];
  const row = rows[steps.length];

  // A row moves on only once its label is on the disk.
  const take = useAction(async (step: Step) => {
    if (step.label) await commands.correct(step.row.id, step.label);
    setSteps([...steps, step]);
    if (steps.length + 1 === rows.length) setEarlier(rows);
  });
  const last = steps.at(-1);
  const undo = useAction(async (step: Step) => {
    if (step.label) await commands.correct(step.row.id, null);
    setSteps(steps.slice(0, -1));
  });
  const free = !take.busy && !undo.busy;
  const choose = (label: Label | null) => row && free && take.run({ row, label });
  const back = () => last && free && undo.run(last);
  useKeys({ ...labelKeys(choose), s: () => choose(null), z: back });

  const probabilities = row?.verdict?.probabilities;
  return (
    <div className="queue">
      {row ? (
        <Question pair={row.pair} onChoose={choose}>
          {probabilities &&
            `The classifier says ${NAMES[likeliest(probabilities)].toLowerCase()}, ${percent(probabilities[likeliest(probabilities)])} sure.`}{" "}
          {row.verdict?.note}
        </Question>
      ) : batch.data ? (
        <Empty title={analysed ? "Nothing left to review" : "Nothing to review yet"}>
          {analysed
            ? "Every analysed row has been labelled or skipped."
            : "Rows come here once they have been analysed."}
        </Empty>
      ) : (
        <Waiting error={batch.error}>Choosing rows</Waiting>
      )}
      <div className="row apart">
        <Button icon={Undo2} disabled={!last} onClick={back}>
          Undo <kbd aria-hidden>Z</kbd>
        </Button>
        {last && (
          <p className="row muted last" role="status">
            {last.label ? <Badge label={last.label} /> : "Skipped:"} <span>{last.row.pair.text}</span>
          </p>
        )}
        <Button icon={ArrowRight} disabled={!row} onClick={() => choose(null)}>
          Skip <kbd aria-hidden>S</kbd>
        </Button>
      </div>
    </div>
  );
}
