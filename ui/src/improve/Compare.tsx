import { type Comparison, commands, type Scores, type Training, useAction, useAsk } from "../backend";
import { Button, Waiting } from "../parts/controls";
import { Matrix } from "../parts/Matrix";
import { Badge } from "../parts/stance";
import type { ScreenProps } from "../shell/Project";
import { counted, NAMES, percent } from "../words";
import { Curve } from "./Curve";

/** Fewer held-out labels than this say little. */
const ENOUGH = 30;

function finding({ mended, broken, beyondChance, new: { rows } }: Comparison) {
  if (rows === 0) return "There is no label yet to test it on, so nobody knows whether it is better.";
  const tally = `On ${counted(rows, "label")} that it never saw, it put ${counted(mended, "mistake")} right and made ${counted(broken, "new one")}.`;
  if (!beyondChance) return `${tally} That difference could be chance.`;
  return `${tally} It is ${mended > broken ? "better" : "worse"}, beyond chance.`;
}

export function Compare({ latest, training, overview, job, go }: ScreenProps & { latest: string; training: Training }) {
  const inUse = overview.classifier === latest;
  const other = inUse ? training.base : overview.classifier;
  const comparison = useAsk("compare", [other, latest]);
  const choose = useAction(commands.useClassifier);
  const found = comparison.data;
  return (
    <section className="card stack" aria-label="Comparison">
      <div className="row apart">
        <h2>
          {latest} against {other}
        </h2>
        <Button
          look={!inUse && found && found.mended > found.broken ? "primary" : "plain"}
          disabled={job !== null}
          onClick={() => choose.run(inUse ? other : latest)}
        >
          {inUse ? `Switch back to ${other}` : `Use ${latest}`}
        </Button>
      </div>
      {found ? (
        <>
          <div className="row">
            <p className="grow">{finding(found)}</p>
            {found.new.rows < ENOUGH && (
              <Button onClick={() => go("review")}>Label {ENOUGH - found.new.rows} more rows to find out</Button>
            )}
          </div>
          {found.new.rows > 0 && (
            <div className="pair">
              <Scored name={other} scores={found.old} />
              <Scored name={latest} scores={found.new} />
            </div>
          )}
          <details>
            <summary>
              {found.changed.length} of {counted(found.rowsCompared, "compared row")} changed
            </summary>
            <ul className="list">
              {found.changed.map((change) => (
                <li key={change.row}>
                  <div>
                    <p className="clamp">{change.pair.text}</p>
                    <p className="muted small">
                      {change.pair.target}
                      {change.label && `. Your label: ${NAMES[change.label].toLowerCase()}`}
                    </p>
                  </div>
                  <Badge label={change.old} /> to <Badge label={change.new} />
                </li>
              ))}
            </ul>
          </details>
          <details>
            <summary>How the training went</summary>
            <Curve points={training.curve} />
          </details>
        </>
      ) : (
        <Waiting error={comparison.error}>Testing both classifiers</Waiting>
      )}
    </section>
  );
}

function Scored({ name, scores }: { name: string; scores: Scores }) {
  return (
    <Matrix confusion={scores.confusion} names={["Your label", "Said"]}>
      <strong>{name}</strong> is right on {percent(scores.accuracy)}
    </Matrix>
  );
}
