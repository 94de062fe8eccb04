import { Undo2 } from "lucide-react";
import { useState } from "react";

import { commands, type Drawn, type Label, useAction, useAsk } from "../backend";
import { Button, Empty, Field, Heading, Waiting } from "../parts/controls";
import { labelKeys, useKeys } from "../parts/keys";
import { Badge } from "../parts/stance";
import { Question } from "../review/Question";
import { counted, number } from "../words";
import { OneTarget, type TargetProps } from "./OneTarget";

const USUAL_SIZE = 150;

export function Sample({ overview: { contents }, target, setTarget, go }: TargetProps) {
  const sample = useAsk("sample", [target], { version: contents.judged });
  const [size, setSize] = useState(USUAL_SIZE);
  const draw = useAction(commands.drawSample);
  const drawn = sample.data ?? [];
  const labelled = drawn.filter(({ label }) => label !== null);
  const next = drawn.find(({ label }) => label === null);
  const analysed = contents.judged === contents.rows;
  return (
    <>
      <Heading
        title="Check a sample"
        about="Label rows drawn at random, without seeing the classifier's answer. Your labels correct the totals."
      >
        <OneTarget contents={contents} target={target} setTarget={setTarget} />
      </Heading>
      {!sample.data ? (
        <Waiting error={sample.error}>Opening the sample</Waiting>
      ) : drawn.length > 0 ? (
        <div className="queue">
          <div className="row apart">
            <span role="status">
              {number(labelled.length)} of {number(drawn.length)} labelled
            </span>
            <Button look={next ? "plain" : "primary"} onClick={() => go("totals")}>
              See the totals
            </Button>
          </div>
          <progress aria-label="Labelled" max={drawn.length} value={labelled.length} />
          <Labelling key={target} next={next} last={labelled.at(-1)} saving={sample.isFetching} />
        </div>
      ) : (
        <Empty title="No sample yet">
          <p>Until you check one, every total is the classifier's uncorrected count.</p>
          <p>You can stop at any point: the rows that you labelled are a random sample too.</p>
          <div className="row fields">
            <Field label="Rows to draw">
              <input
                type="number"
                min={1}
                value={size || ""}
                onChange={(event) => setSize(Math.trunc(event.target.valueAsNumber) || 0)}
              />
            </Field>
            <Button
              look="primary"
              busy={draw.busy}
              disabled={size < 1 || !analysed}
              onClick={() => draw.run(target, size)}
            >
              Draw the sample
            </Button>
          </div>
          {!analysed && <p>First, {counted(contents.rows - contents.judged, "more row")} must be analysed.</p>}
        </Empty>
      )}
    </>
  );
}

/** No row can be skipped: the hard ones are where the classifier errs. */
function Labelling({ next, last, saving }: { next: Drawn | undefined; last: Drawn | undefined; saving: boolean }) {
  const pair = useAsk("pair", [next?.row ?? 0], { enabled: next !== undefined, smooth: true });
  const set = useAction(commands.labelSample);
  // A key counts only for a row that is on the screen.
  const free = !set.busy && !saving && !pair.isPlaceholderData;
  const choose = (label: Label) => next && pair.data && free && set.run(next.row, label);
  const back = () => last && free && set.run(last.row, null);
  useKeys({ ...labelKeys(choose), z: back });
  return (
    <>
      {!next ? (
        <Empty title="The sample is complete">Totals says how many more labels a narrower interval needs.</Empty>
      ) : pair.data ? (
        <Question pair={pair.data} onChoose={choose}>
          If you are unsure, give your best guess.
        </Question>
      ) : (
        <Waiting error={pair.error}>Opening</Waiting>
      )}
      <div className="row">
        <Button icon={Undo2} disabled={!last} onClick={back}>
          Undo <kbd aria-hidden>Z</kbd>
        </Button>
        {last?.label && <Badge label={last.label} />}
      </div>
    </>
  );
}
