import { useState } from "react";

import { type Agreement, type ColumnInfo, useAsk } from "../backend";
import { Select, Waiting } from "../parts/controls";
import { Matrix } from "../parts/Matrix";
import { NAMES, STANCES } from "../words";

export function AgreementTables({ agreement, names }: { agreement: Agreement; names: [string, string] }) {
  const figures = [
    ["Accuracy", agreement.accuracy] as const,
    ...STANCES.map((stance) => [`F1, ${NAMES[stance].toLowerCase()}`, agreement.f1[stance]] as const),
    ["Cohen's kappa", agreement.kappa] as const,
    ["Krippendorff's alpha", agreement.alpha] as const,
  ];
  return (
    <div className="pair">
      <dl className="agreement">
        {figures.map(([name, figure]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>
              <strong>{figure?.estimate.toFixed(2)}</strong>{" "}
              <span className="muted">
                {figure ? `${figure.low.toFixed(2)} to ${figure.high.toFixed(2)}` : "undefined"}
              </span>
            </dd>
          </div>
        ))}
      </dl>
      <Matrix confusion={agreement.confusion} names={names} />
    </div>
  );
}

export function BetweenColumns({ columns }: { columns: ColumnInfo[] }) {
  const [first, setFirst] = useState<number | null>(null);
  const [second, setSecond] = useState<number | null>(null);
  const chosen = first !== null && second !== null;
  const agreement = useAsk("columnAgreement", [first ?? 0, second ?? 0], { enabled: chosen });
  const options = [[null, "Choose a column…"] as const, ...columns.map(({ id, name }) => [id, name] as const)];
  return (
    <details className="card">
      <summary>Compare two people's labels</summary>
      <div className="stack">
        <div className="row">
          <Select label="First person's labels" value={first} options={options} onChange={setFirst} />
          <Select label="Second person's labels" value={second} options={options} onChange={setSecond} />
        </div>
        {chosen && !agreement.data && <Waiting error={agreement.error}>Counting</Waiting>}
        {agreement.data?.rows === 0 && (
          <p className="muted">No row has a label such as favor, against or neutral in both columns.</p>
        )}
        {agreement.data && agreement.data.rows > 0 && (
          <AgreementTables agreement={agreement.data} names={["First", "Second:"]} />
        )}
      </div>
    </details>
  );
}
