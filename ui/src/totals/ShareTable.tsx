import { useState } from "react";

import { type Estimate, type Stance, type Total, useAsk } from "../backend";
import { Select } from "../parts/controls";
import { NAMES, number, percent, STANCES } from "../words";

const MOST_GROUPS = 100;

const nameOf = ({ group }: Total) => (group === null ? "Everyone" : group || "(blank)");
const along = (share: number) => `${100 * share}%`;

export function ShareTable({ totals }: { totals: Total[] }) {
  return (
    <table className="totals">
      {totals.length > MOST_GROUPS + 1 && (
        <caption className="muted small">Only the first {MOST_GROUPS} groups are shown.</caption>
      )}
      <thead>
        <tr>
          <th>Group</th>
          {STANCES.map((stance) => (
            <th key={stance}>{NAMES[stance]}</th>
          ))}
          <th className="figures">Rows</th>
          <th className="figures">Checked</th>
        </tr>
      </thead>
      <tbody>
        {totals.slice(0, MOST_GROUPS + 1).map((total) => (
          <tr key={JSON.stringify(total.group)}>
            <th scope="row">{nameOf(total)}</th>
            {STANCES.map((stance) => (
              <Share key={stance} stance={stance} share={total.shares[stance]} corrected={total.labelled > 0} />
            ))}
            <td className="figures">{number(total.rows)}</td>
            <td className="figures">{number(total.labelled)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Share({
  stance,
  share: { estimate, low, high },
  corrected,
}: {
  stance: Stance;
  share: Estimate;
  corrected: boolean;
}) {
  return (
    <td>
      <strong>{percent(estimate)}</strong>{" "}
      <span className="muted small">{corrected ? `${percent(low)} to ${percent(high)}` : "uncorrected"}</span>
      <span className="interval" aria-hidden>
        <span className={`fill ${stance}`} style={{ width: along(estimate) }} />
        {corrected && <span className="whisker" style={{ left: along(low), width: along(high - low) }} />}
      </span>
    </td>
  );
}

export function Difference({ groups }: { groups: Total[] }) {
  const [first, setFirst] = useState(0);
  const [second, setSecond] = useState(1);
  const options = groups.slice(0, MOST_GROUPS).map((total, place) => [place, nameOf(total)] as const);
  const [one, other] = [groups[first], groups[second]];
  return (
    <div className="row wrap" role="group" aria-label="Difference">
      <Select label="First group" value={first} options={options} onChange={setFirst} /> less
      <Select label="Second group" value={second} options={options} onChange={setSecond} />
      {one && other && one !== other && <Gaps one={one} other={other} />}
    </div>
  );
}

function Gaps({ one, other }: { one: Total; other: Total }) {
  const gaps = useAsk("difference", [one.shares, other.shares]).data;
  const points = (share: number) =>
    (100 * share).toLocaleString("en", { maximumFractionDigits: 0, signDisplay: "exceptZero" });
  if (one.labelled === 0 || other.labelled === 0) return <span className="muted">Both groups need checked rows.</span>;
  return (
    gaps &&
    STANCES.map((stance) => {
      const { estimate, low, high } = gaps[stance];
      return (
        <span key={stance} className={low > 0 || high < 0 ? "tag good" : "tag"}>
          {NAMES[stance]} {points(estimate)} points ({points(low)} to {points(high)})
          {low <= 0 && high >= 0 && ", could be chance"}
        </span>
      );
    })
  );
}
