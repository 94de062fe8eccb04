import { useState } from "react";

import { useAsk } from "../backend";
import { Field, Waiting } from "../parts/controls";
import { useSettled } from "../parts/settled";
import { VerdictBars } from "../parts/stance";

export function TryBox({ firstTarget, classifier }: { firstTarget: string; classifier: string }) {
  const [text, setText] = useState("");
  const [ownTarget, setTarget] = useState<string | null>(null);
  const target = ownTarget ?? firstTarget;
  const pair = { text: useSettled(text, 250), target: useSettled(target, 250), context: "" };
  const filled = pair.text.trim() !== "" && pair.target.trim() !== "";
  const verdict = useAsk("tryPair", [pair], { enabled: filled, smooth: true, version: classifier });
  return (
    <section className="card stack">
      <h2>Try a sentence</h2>
      <div className="beside">
        <div className="stack">
          <Field label="Sentence">
            <textarea rows={2} value={text} onChange={(event) => setText(event.target.value)} />
          </Field>
          <Field label="Target">
            <input autoComplete="off" value={target} onChange={(event) => setTarget(event.target.value)} />
          </Field>
        </div>
        <div className="answer" aria-live="polite">
          {!filled ? (
            <p className="muted">
              The stance appears here as you type. It is a quick way to test how a target is worded.
            </p>
          ) : verdict.data ? (
            <VerdictBars verdict={verdict.data} />
          ) : (
            <Waiting error={verdict.error}>Reading</Waiting>
          )}
        </div>
      </div>
    </section>
  );
}
