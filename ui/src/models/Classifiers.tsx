import { FileInput } from "lucide-react";
import { useState } from "react";

import { type ClassifierInfo, commands, type Overview, useAction } from "../backend";
import { Button } from "../parts/controls";
import { announce } from "../shell/notices";
import { counted, fileName } from "../words";

function history({ training, addedAt }: ClassifierInfo) {
  const day = new Date(`${addedAt.replace(" ", "T")}Z`).toLocaleDateString("en", { dateStyle: "medium" });
  if (!training) return `Imported on ${day}.`;
  return `Trained on ${day} from ${training.base}, with ${counted(training.labelled, "label")} and ${counted(training.generated, "generated example")}.`;
}

export function Classifiers({ overview, busy }: { overview: Overview; busy: boolean }) {
  const choose = useAction(commands.useClassifier);
  const save = useAction(commands.exportClassifier, (path) => path && announce(`Saved ${fileName(path)}.`));
  const remove = useAction(commands.removeClassifier);
  const [removing, setRemoving] = useState<string | null>(null);
  const add = useAction(commands.importClassifier, (name) => name && announce(`Added ${name}.`));
  const classifiers = [
    { name: "starter", about: "Built in. Trained on public data, for any target.", needsRetraining: false },
    ...overview.classifiers.map((classifier) => ({ ...classifier, about: history(classifier) })),
  ];
  return (
    <section className="card stack">
      <div className="row apart">
        <h2>Classifiers in this project</h2>
        <Button icon={FileInput} onClick={() => add.run()}>
          Import a classifier…
        </Button>
      </div>
      <ul className="list">
        {classifiers.map(({ name, about, needsRetraining }) => (
          <li key={name} aria-label={name}>
            <div>
              <div className="row">
                <strong>{name}</strong>
                {name === overview.classifier && <span className="tag good">In use</span>}
                {needsRetraining && (
                  <span className="tag">Learned from deleted rows: improve again, then remove it</span>
                )}
              </div>
              <p className="muted small">{about}</p>
            </div>
            {name !== overview.classifier && (
              <Button disabled={busy} onClick={() => choose.run(name)}>
                Use
              </Button>
            )}
            <Button onClick={() => save.run(name)}>Export…</Button>
            {name !== overview.classifier && name !== "starter" && (
              <Button disabled={busy} onClick={() => (removing === name ? remove.run(name) : setRemoving(name))}>
                {removing === name ? "Remove for good" : "Remove…"}
              </Button>
            )}
          </li>
        ))}
      </ul>
    </section>
  );
}
