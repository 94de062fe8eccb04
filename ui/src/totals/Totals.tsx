import { FileText } from "lucide-react";
import { useState } from "react";

import {
  type Breakdown,
  commands,
  type Count,
  type Question,
  type Total,
  type Totals as Figures,
  useAction,
  useAsk,
} from "../backend";
import { Button, Heading, Select, Waiting } from "../parts/controls";
import { breakdowns } from "../results/Shares";
import { counted, NAMES, number, percent, STANCES } from "../words";
import { AgreementTables, BetweenColumns } from "./Agreement";
import { Difference, ShareTable } from "./ShareTable";
import { OneTarget, type TargetProps } from "./OneTarget";

const DENOMINATORS = [
  ["all", "Of all rows with a stance"],
  ["addressed", "Of rows about the target"],
] as const;

interface Props extends TargetProps {
  question: Question;
  setQuestion: (question: Question) => void;
  onReport: () => void;
}

export function Totals({ overview: { contents }, target, setTarget, question, setQuestion, go, onReport }: Props) {
  const [by, setBy] = useState<Breakdown | null>(null);
  const totals = useAsk("totals", [target, by, question]);
  const draw = useAction(commands.drawSample, () => go("sample"));
  const columns = contents.columns.filter((column) => !column.holdsText);
  const counts: (readonly [Count, string])[] = [
    ["submission", "Count each submission"],
    ["text", "Count form letters once"],
    ...columns.map(({ id, name }) => [{ author: id }, `Count each ${name} once`] as const),
  ];
  const { overall, groups = [], agreement } = totals.data ?? {};
  return (
    <>
      <Heading title="Totals" about="Shares corrected by your sample. The range after each is its 95% interval.">
        <Button icon={FileText} onClick={onReport}>
          Report…
        </Button>
      </Heading>
      <div className="row wrap">
        <OneTarget contents={contents} target={target} setTarget={setTarget} />
        <Select
          label="Break down"
          value={by}
          options={[[null, "Everyone together"], ...breakdowns(contents)]}
          onChange={setBy}
        />
        <Select
          label="Share of"
          value={question.denominator}
          options={DENOMINATORS}
          onChange={(denominator) => setQuestion({ ...question, denominator })}
        />
        <Select
          label="What counts once"
          value={question.count}
          options={counts}
          onChange={(count) => setQuestion({ ...question, count })}
        />
      </div>
      {!totals.data ? (
        <Waiting error={totals.error}>Counting</Waiting>
      ) : !overall ? (
        <p className="muted waiting">Totals appear here once rows have a stance.</p>
      ) : (
        <section className="card stack" aria-label="Shares">
          <ShareTable totals={[overall, ...groups]} />
          {groups.length > 1 && <Difference key={JSON.stringify([target, by])} groups={groups} />}
          <Basis figures={totals.data} overall={overall} />
          <div className="row wrap">
            {totals.data.waiting > 0 ? (
              <Button look="primary" onClick={() => go("sample")}>
                Label the {counted(totals.data.waiting, "waiting row")}
              </Button>
            ) : (
              totals.data.margins.map(([margin, more]) => (
                <Button key={margin} busy={draw.busy} onClick={() => draw.run(target, overall.labelled + more)}>
                  ±{percent(margin)}: label about {number(more)} more
                </Button>
              ))
            )}
          </div>
        </section>
      )}
      {agreement && (
        <section className="card stack" aria-label="Agreement">
          <h2>How good is the classifier on your texts?</h2>
          <AgreementTables agreement={agreement} names={["Your label", "Said"]} />
        </section>
      )}
      {columns.length > 1 && <BetweenColumns columns={columns} />}
    </>
  );
}

function Basis({ figures: { weighted, leftOut, formLetters }, overall }: { figures: Figures; overall: Total }) {
  const own = STANCES.map((stance) => `${percent(overall.uncorrected[stance])} ${NAMES[stance].toLowerCase()}`);
  const notes = [
    overall.labelled > 0 && `The classifier alone counts ${own.join(", ")}.`,
    weighted && "Survey weights are applied.",
    formLetters && `${counted(formLetters[1], "row")} are copies of ${counted(formLetters[0], "form letter")}.`,
    ...Object.entries(leftOut).map(([why, count]) => `${counted(count, "row")} left out: ${why}`),
  ];
  return (
    <>
      {overall.labelled === 0 && (
        <p className="note">
          These are the classifier's uncorrected counts. Check a random sample before you quote them.
        </p>
      )}
      <p className="muted small">{notes.filter(Boolean).join(" ")}</p>
    </>
  );
}
