/** How stances, probabilities and evidence look, wherever they are shown. */

import { CircleDashed, CircleMinus, CirclePlus, CircleSlash } from "lucide-react";

import type { Label, Probabilities, Verdict } from "../backend";
import { LABELS, NAMES, percent, STANCES } from "../words";

/** A shape as well as a colour, so that colour is never the only sign. */
const SHAPES = { favor: CirclePlus, against: CircleMinus, neutral: CircleDashed, unrelated: CircleSlash };

export function Badge({ label }: { label: Label }) {
  const Shape = SHAPES[label];
  return (
    <span className={`badge ${label}`}>
      <Shape aria-hidden /> {NAMES[label]}
    </span>
  );
}

/** The likeliest stance. As in the core, a tie goes to the later one. */
export function likeliest(probabilities: Probabilities) {
  return STANCES.reduce((best, stance) => (probabilities[stance] >= probabilities[best] ? stance : best));
}

export function VerdictBars({ verdict: { probabilities, note } }: { verdict: Verdict }) {
  return (
    <div className="bars">
      {probabilities &&
        STANCES.map((stance) => (
          <div key={stance}>
            <span>{NAMES[stance]}</span>
            <span className="track">
              <span className={`fill ${stance}`} style={{ width: percent(probabilities[stance]) }} />
            </span>
            <span>{percent(probabilities[stance])}</span>
          </div>
        ))}
      {probabilities?.addressed != null && (
        <p className="muted small">About this target at all: {percent(probabilities.addressed)}</p>
      )}
      {note && <p className="note">{note}</p>}
    </div>
  );
}

export function MarkedText({ text, evidence }: { text: string; evidence?: string | null }) {
  const start = evidence ? text.indexOf(evidence) : -1;
  if (!evidence || start < 0) return <p className="text">{text || "(empty)"}</p>;
  return (
    <p className="text">
      {text.slice(0, start)}
      <mark>{evidence}</mark>
      {text.slice(start + evidence.length)}
    </p>
  );
}

export function LabelButtons({ chosen, onChoose }: { chosen: Label | null; onChoose: (label: Label) => void }) {
  return (
    <div className="labels" role="group" aria-label="Your label">
      {LABELS.map((label, index) => (
        <button
          key={label}
          type="button"
          className={`button ${label}`}
          aria-pressed={label === chosen}
          onClick={() => onChoose(label)}
        >
          <kbd aria-hidden>{index + 1}</kbd> {NAMES[label]}
        </button>
      ))}
    </div>
  );
}
