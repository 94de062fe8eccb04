import { Play, Sparkles } from "lucide-react";
import { useState } from "react";

import { commands, type ImproveSettings, useAction, useAsk } from "../backend";
import { Button, Empty, Heading, Waiting } from "../parts/controls";
import { announce } from "../shell/notices";
import type { ScreenProps } from "../shell/Project";
import { counted, duration } from "../words";
import { Advanced } from "./Advanced";
import { Compare } from "./Compare";
import { Curve } from "./Curve";
import { Examples } from "./Examples";
import { Variety } from "./Variety";

export function Improve({ overview, job, go }: ScreenProps) {
  const [settings, setSettings] = useState<ImproveSettings | null>(null);
  const plan = useAsk("improvePlan", [settings], { smooth: true });
  const improve = useAction(commands.improve, (name) =>
    announce(`${name} is trained. Compare it under Improve before you use it.`),
  );
  const discard = useAction(commands.forgetUnfinishedImprove);

  if (overview.contents.rows === 0) return <Empty title="Nothing to improve yet">Choose targets first.</Empty>;
  if (!plan.data) return <Waiting error={plan.error}>Looking at your rows</Waiting>;
  const { labelsToLearn, labelsHeldOut, seconds, generation } = plan.data;
  const running = job?.kind === "improve";
  const unfinished = !running && !improve.busy && overview.unfinishedImprove;
  const latest = overview.classifiers.filter((classifier) => classifier.training).at(-1);
  const usual = plan.data.settings;
  return (
    <>
      <Heading
        title="Improve"
        about="A language model writes new examples like your texts, and the classifier learns from them and from your labels."
      />
      <section className="card stack" aria-label="Start">
        {running ? (
          <>
            <h2>{job.status.stage}</h2>
            {job.status.curve.length > 1 ? (
              <Curve points={job.status.curve} />
            ) : (
              <p className="muted">
                You can go on reviewing and reading meanwhile. If you stop, the examples written so far are kept.
              </p>
            )}
          </>
        ) : unfinished ? (
          <div className="row">
            <p className="grow">An Improve was stopped before it finished. The examples that it wrote are kept.</p>
            <Button onClick={() => discard.run()}>Discard</Button>
            <Button look="primary" icon={Play} disabled={job !== null} onClick={() => improve.run(unfinished)}>
              Go on
            </Button>
          </div>
        ) : (
          <>
            <div className="row">
              <p className="grow">
                Writes {counted(usual.examples, "example")} and learns from{" "}
                {labelsToLearn > 0
                  ? `them and ${counted(labelsToLearn, "label")}`
                  : "them alone, since there are no labels yet"}
                .{labelsHeldOut > 0 && ` Another ${counted(labelsHeldOut, "label")} will test the result.`}{" "}
                <strong>It takes {duration(seconds)}.</strong>
              </p>
              <Button look="primary" icon={Sparkles} disabled={job !== null} onClick={() => improve.run(usual)}>
                Improve the classifier
              </Button>
            </div>
            <Advanced settings={settings ?? usual} onChange={setSettings} />
          </>
        )}
      </section>
      {latest?.training && !running && (
        <Compare latest={latest.name} training={latest.training} overview={overview} job={job} go={go} />
      )}
      {generation !== null && !running && <Variety key={generation} generation={generation} busy={job !== null} />}
      {generation !== null && (
        <Examples
          generation={generation}
          canRetrain={job === null && !unfinished}
          onRetrain={() => improve.run({ ...usual, examples: 0, generation })}
        />
      )}
    </>
  );
}
