import { useState } from "react";

import { commands, type Dropped, type StoredGenerated, useAction, useAsk, type Voter } from "../backend";
import { Button, Select, Waiting } from "../parts/controls";
import { Badge, likeliest } from "../parts/stance";
import { NAMES, number, percent } from "../words";

const SHOWN_AT_ONCE = 40;
const WHY: Record<Dropped, string> = {
  tooShort: "too short",
  refusal: "the model refused",
  echo: "it repeats the instructions",
  nearCopy: "nearly a copy",
  splitVote: "the vote was split",
};
const VOTERS: Record<Voter, string> = { intended: "Asked for", classifier: "Classifier", llm: "Language model" };

export function Examples({
  generation,
  canRetrain,
  onRetrain,
}: {
  generation: number;
  canRetrain: boolean;
  onRetrain: () => void;
}) {
  const examples = useAsk("generated", [generation]);
  const [dropped, showDropped] = useState(false);
  const [limit, setLimit] = useState(SHOWN_AT_ONCE);
  const of = (wanted: boolean) => examples.data?.filter((example) => (example.row.dropped !== null) === wanted) ?? [];
  const rejected = of(false).filter((example) => example.rejected).length;
  const options = [
    [false, `Kept (${number(of(false).length)})`],
    [true, `Dropped (${number(of(true).length)})`],
  ] as const;
  return (
    <section className="card stack" aria-label="Generated examples">
      <div className="row">
        <h2 className="grow">Generated examples</h2>
        {rejected > 0 && (
          <Button disabled={!canRetrain} onClick={onRetrain}>
            Train again without the {number(rejected)} rejected
          </Button>
        )}
        <Select label="Which examples" value={dropped} options={options} onChange={showDropped} />
      </div>
      <p className="muted">
        A model wrote these. They only teach the classifier, and never count in your results. Open one to see how it
        came about.
      </p>
      {!examples.data && <Waiting error={examples.error}>Opening</Waiting>}
      {examples.data && of(dropped).length === 0 && <p className="muted">None so far.</p>}
      <ul className="list examples">
        {of(dropped)
          .slice(0, limit)
          .map((example) => (
            <Example key={example.id} example={example} />
          ))}
      </ul>
      {of(dropped).length > limit && <Button onClick={() => setLimit(limit + SHOWN_AT_ONCE)}>Show more</Button>}
    </section>
  );
}

function Example({ example: { id, rejected, row } }: { example: StoredGenerated }) {
  const reject = useAction(commands.rejectGenerated);
  const votes = row.votes.map(({ voter, probabilities, weight }) => {
    const stance = likeliest(probabilities);
    return `${VOTERS[voter]}: ${NAMES[stance].toLowerCase()} (${voter === "intended" ? "" : `${percent(probabilities[stance])}, `}weight ${weight.toFixed(1)})`;
  });
  const chain = [
    [
      row.sourceRow > 0 ? `From row ${row.sourceRow}` : "Source",
      row.source.text || "None of your texts takes this stance, so the model thought of a reason.",
    ],
    ["Rule", `If ${row.rule.reason}, then the stance is ${NAMES[row.rule.stance].toLowerCase()}.`],
    ["Swapped words", row.swaps.map(({ from, to }) => `${from} → ${to}`).join(", ") || "None"],
    ["Target", row.pair.target],
    ["Votes", votes.join(". ") || "None: it was dropped first."],
    ["Outcome", row.dropped ? `Dropped: ${WHY[row.dropped]}.` : rejected ? "Rejected by you." : "Kept."],
  ];
  return (
    <li className={rejected ? "rejected" : ""}>
      <details>
        <summary>{row.pair.text || "(empty)"}</summary>
        <dl>
          {chain.map(([step, what]) => (
            <div key={step}>
              <dt>{step}</dt>
              <dd className="clamp">{what}</dd>
            </div>
          ))}
        </dl>
      </details>
      <span className="muted small aside">{row.pair.target}</span>
      <Badge label={row.stance} />
      {row.dropped ? (
        <span className="tag">{WHY[row.dropped]}</span>
      ) : (
        <Button onClick={() => reject.run(id, !rejected)}>{rejected ? "Restore" : "Reject"}</Button>
      )}
    </li>
  );
}
