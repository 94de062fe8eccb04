import type { ReactNode } from "react";

import { NAMES, STANCES } from "../words";

interface Props {
  confusion: number[][];
  /** What the rows are, and what goes before each column's stance. */
  names: [string, string];
  children?: ReactNode;
}

export function Matrix({ confusion, names, children }: Props) {
  return (
    <table className="matrix">
      {children && <caption>{children}</caption>}
      <thead>
        <tr>
          <th>{names[0]}</th>
          {STANCES.map((stance) => (
            <th key={stance}>
              {names[1]} {NAMES[stance].toLowerCase()}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {STANCES.map((truth, row) => (
          <tr key={truth}>
            <th scope="row">{NAMES[truth]}</th>
            {confusion[row]?.map((count, column) => (
              <td key={column} className={row === column ? "right" : ""}>
                {count}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
