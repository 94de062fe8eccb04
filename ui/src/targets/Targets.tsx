import { ArrowRight, Lightbulb, Plus, X } from "lucide-react";
import { useState } from "react";

import { type ColumnInfo, commands, useAction } from "../backend";
import { Button, Heading } from "../parts/controls";
import type { ScreenProps } from "../shell/Project";
import { TryBox } from "./TryBox";

export function Targets({ overview: { contents, classifier }, job, go }: ScreenProps) {
  const questions = contents.columns.filter((column) => column.holdsText);
  const fromFiles = contents.targets.filter(({ name }) => !questions.some((column) => column.targets.includes(name)));
  return (
    <>
      <Heading title="Targets" about="What do you want to know each text's stance on? Give a phrase, or a whole claim.">
        <Button look="primary" icon={ArrowRight} disabled={contents.rows === 0} onClick={() => go("results")}>
          {contents.judged < contents.rows || contents.rows === 0 ? "Analyse" : "See the results"}
        </Button>
      </Heading>
      {questions.map((column) => (
        <Question key={column.id} column={column} busy={job !== null} />
      ))}
      {fromFiles.length > 0 && (
        <section className="card stack">
          <h2>Targets that came with your files</h2>
          <p className="muted">
            {fromFiles
              .slice(0, 30)
              .map((target) => target.name)
              .join("  ·  ")}
            {fromFiles.length > 30 && " and more"}
          </p>
        </section>
      )}
      <TryBox firstTarget={contents.targets[0]?.name ?? ""} classifier={classifier} />
    </>
  );
}

function Question({ column, busy }: { column: ColumnInfo; busy: boolean }) {
  const [typed, setTyped] = useState("");
  const set = useAction((targets: string[]) => commands.setTargets(column.id, targets));
  const suggest = useAction(commands.suggestTargets);
  const add = (target: string) => set.run([...column.targets, target]);
  const suggestions = suggest.outcome?.filter(({ target }) => !column.targets.includes(target));
  return (
    <section className="card stack" aria-label={column.name}>
      <h2>{column.question || `Texts in “${column.name}”`}</h2>
      {column.targets.length > 0 && (
        <ul className="row wrap">
          {column.targets.map((target) => (
            <li key={target} className="chip">
              {target}
              <Button
                look="quiet"
                icon={X}
                aria-label={`Remove ${target}`}
                onClick={() => set.run(column.targets.filter((other) => other !== target))}
              />
            </li>
          ))}
        </ul>
      )}
      <form
        className="row"
        onSubmit={(event) => {
          event.preventDefault();
          add(typed);
          setTyped("");
        }}
      >
        <input
          className="grow"
          aria-label="New target"
          placeholder="For example: congestion charge, or Parking should be free"
          autoComplete="off"
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
        <Button type="submit" icon={Plus} disabled={!typed.trim()}>
          Add
        </Button>
        <Button icon={Lightbulb} busy={suggest.busy} disabled={busy} onClick={() => suggest.run(column.id)}>
          Suggest targets
        </Button>
      </form>
      {suggestions && (
        <>
          <p className="muted">
            {suggestions[0]
              ? `What a sample of ${suggestions[0].of} texts argues about, and in how many of them:`
              : "Nothing more to suggest."}
          </p>
          <div className="suggestions">
            {suggestions.map(({ target, also, texts }) => (
              <button key={target} type="button" onClick={() => add(target)}>
                <Plus aria-hidden />
                <span>
                  <strong>{target}</strong>
                  {also.length > 0 && <span className="muted small">also {also.join(", ")}</span>}
                </span>
                <span className="tag">{texts}</span>
              </button>
            ))}
          </div>
        </>
      )}
    </section>
  );
}
