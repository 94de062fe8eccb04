import type { ReactNode } from "react";

import type { Label, Pair } from "../backend";
import { LabelButtons, MarkedText } from "../parts/stance";

/** One row, put to a person. */
export function Question({
  pair,
  onChoose,
  children,
}: {
  pair: Pair;
  onChoose: (label: Label) => void;
  children: ReactNode;
}) {
  return (
    <section className="card stack" aria-label="Row to label" aria-live="polite">
      <p className="muted">Where does this text stand on</p>
      <h2>{pair.target}</h2>
      {pair.context && <p className="muted">In answer to: {pair.context}</p>}
      <div key={pair.text} className="passage" tabIndex={0}>
        <MarkedText text={pair.text} />
      </div>
      <LabelButtons chosen={null} onChoose={onChoose} />
      <p className="muted small">
        Neutral is about the target but takes no side. Unrelated is about something else. {children}
      </p>
    </section>
  );
}
