import { useState } from "react";

import { commands, type Job, type Label, type Layout, type Mapping, type Survey, useAction, useAsk } from "../backend";
import { Button, Field, Heading, Problem, Select, Waiting } from "../parts/controls";
import { JobCard } from "../shell/JobCard";
import { announce } from "../shell/notices";
import { NewPassphrase } from "../shell/Passphrase";
import { counted, fileName, LABELS, NAMES, number } from "../words";
import { Columns } from "./Columns";

const DATE_ORDERS = [
  [null, "Choose…"],
  [true, "Day first: 5/1 is 5 January"],
  [false, "Month first: 5/1 is 1 May"],
] as const;

const MEANINGS = [[null, "Choose…"] as const, ...LABELS.map((label) => [label, NAMES[label]] as const)];

const NOTHING: Mapping = {
  texts: [],
  id: null,
  context: null,
  target: null,
  label: null,
  spellings: [],
  weight: null,
  date: null,
  dayFirst: null,
  groups: [],
  leftOut: [],
};

interface Props {
  path: string;
  isNew: boolean;
  job: Job | null;
  onCancel: () => void;
  onDone: () => void;
}

export function Import({ path, isNew, job, onCancel, onDone }: Props) {
  // The file may have been saved again since it was last looked at.
  const [version] = useState(Date.now);
  const [wanted, setWanted] = useState<Layout>({ sheet: null, headerRow: null });
  const [changed, setChanged] = useState<Mapping | null>(null);
  const [labelTarget, setLabelTarget] = useState("");
  const [passphrase, setPassphrase] = useState<string | null>("");
  const [created, setCreated] = useState(false);

  const preview = useAsk("preview", [path, wanted], { version });
  const layout = preview.data?.layout ?? wanted;
  const mapping = changed ?? preview.data?.mapping ?? NOTHING;
  const check = useAsk("check", [path, layout, mapping], { enabled: mapping.texts.length > 0, smooth: true, version });
  const relayout = (next: Layout) => {
    setWanted(next);
    setChanged(null);
  };

  const bringIn = useAction(async () => {
    if (isNew && !created && !(await commands.createProject(path, passphrase ?? ""))) return;
    setCreated(true);
    const { added, known } = await commands.importFile(path, layout, mapping, labelTarget);
    announce(
      `Added ${counted(added, "response")}.${known > 0 ? ` ${number(known)} were in the project already.` : ""}`,
    );
    onDone();
  });

  const asksOrder = mapping.date !== null && (check.data?.dayFirst === null || mapping.dayFirst !== null);
  const asksTarget = mapping.label !== null && mapping.target === null;
  const unknownLabels = check.data?.unknownLabels ?? [];
  const meaningOf = (spelling: string) => mapping.spellings.find(([own]) => own === spelling)?.[1] ?? null;
  const explain = (spelling: string, label: Label | null) => {
    const others = mapping.spellings.filter(([own]) => own !== spelling);
    setChanged({ ...mapping, spellings: label ? [...others, [spelling, label]] : others });
  };
  const ready =
    passphrase !== null &&
    unknownLabels.every(meaningOf) &&
    mapping.texts.length > 0 &&
    check.isSuccess &&
    !(asksOrder && mapping.dayFirst === null) &&
    !(asksTarget && !labelTarget.trim());
  return (
    <main className="screen import">
      <Heading title={`Import ${fileName(path)}`} about="Check what Edda found. Your file is only read, never changed.">
        <Button disabled={bringIn.busy} onClick={created ? onDone : onCancel}>
          Cancel
        </Button>
        <Button look="primary" busy={bringIn.busy} disabled={!ready} onClick={() => bringIn.run()}>
          {isNew ? "Create the project…" : "Add to the project"}
        </Button>
      </Heading>
      {job && <JobCard job={job} />}
      <div className="row wrap fields">
        {preview.data && preview.data.sheets.length > 1 && (
          <Field label="Sheet">
            <Select
              label="Sheet"
              value={layout.sheet}
              options={preview.data.sheets.map((sheet) => [sheet, sheet] as const)}
              onChange={(sheet) => relayout({ sheet, headerRow: null })}
            />
          </Field>
        )}
        <Field label="Header row (0 for none)">
          <input
            type="number"
            min={0}
            value={wanted.headerRow ?? layout.headerRow ?? ""}
            onChange={(event) =>
              relayout({ sheet: layout.sheet, headerRow: Math.max(0, Math.trunc(event.target.valueAsNumber) || 0) })
            }
          />
        </Field>
        {asksOrder && (
          <Field label="These dates could be read two ways">
            <Select
              label="Order of dates"
              value={mapping.dayFirst}
              options={DATE_ORDERS}
              onChange={(dayFirst) => setChanged({ ...mapping, dayFirst })}
            />
          </Field>
        )}
        {asksTarget && (
          <Field label="Which target are the labels about?">
            <input value={labelTarget} onChange={(event) => setLabelTarget(event.target.value)} />
          </Field>
        )}
        {unknownLabels.map((spelling) => (
          <Field key={spelling} label={`The label “${spelling}” means`}>
            <Select
              label={`Meaning of ${spelling}`}
              value={meaningOf(spelling)}
              options={MEANINGS}
              onChange={(label) => explain(spelling, label)}
            />
          </Field>
        ))}
        {isNew && !created && <NewPassphrase label="Passphrase, to encrypt the project" onChange={setPassphrase} />}
      </div>
      {preview.data?.remark && <p className="note">{preview.data.remark}</p>}
      {preview.data ? (
        <div className="beside">
          <section className="card flush" aria-label="Columns">
            <Columns preview={preview.data} mapping={mapping} onChange={setChanged} />
          </section>
          <section className="card stack" aria-label="Rows">
            {mapping.texts.length === 0 ? (
              <Problem error={{ kind: "fixable", detail: "Choose the column that holds the text." }} />
            ) : check.data ? (
              <Findings survey={check.data} />
            ) : (
              <Waiting error={check.error}>Reading every row</Waiting>
            )}
          </section>
        </div>
      ) : (
        <Waiting error={preview.error}>Reading the file</Waiting>
      )}
    </main>
  );
}

function Findings({ survey: { rows, problemCount, problems } }: { survey: Survey }) {
  return (
    <>
      <h2>{counted(rows, "row")}</h2>
      <p className="muted">
        {problemCount === 0
          ? "No problems found."
          : `${counted(problemCount, "problem")} found. These rows are imported too, and a text that cannot be judged stays out of the shares.`}
      </p>
      {problemCount > 0 && (
        <ul className="problems" tabIndex={0} aria-label="Problems">
          {problems.map(({ row, message }, index) => (
            <li key={index}>
              <strong>Row {row}</strong> {message}
            </li>
          ))}
          {problemCount > problems.length && (
            <li className="muted">and {number(problemCount - problems.length)} more</li>
          )}
        </ul>
      )}
    </>
  );
}
