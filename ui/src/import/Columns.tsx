import type { Mapping, Preview, TextColumn } from "../backend";
import { Select, Tick } from "../parts/controls";
import { type Part, partOf, PARTS, withPart } from "./parts";

interface Props {
  preview: Preview;
  mapping: Mapping;
  onChange: (mapping: Mapping) => void;
}

export function Columns({ preview, mapping, onChange }: Props) {
  return (
    <table className="columns">
      <thead>
        <tr>
          <th>Include</th>
          <th>Column</th>
          <th>First values</th>
          <th>Use as</th>
        </tr>
      </thead>
      <tbody>
        {preview.columns.map(({ name, question }, column) => {
          const part = partOf(mapping, column);
          const footer = preview.footers[column] ?? "";
          const text = mapping.texts.find((each) => each.column === column);
          const give = (next: Part) => onChange(withPart(mapping, next, { column, question, footer, always: false }));
          const change = (part: Partial<TextColumn>) =>
            onChange({ ...mapping, texts: mapping.texts.map((each) => (each === text ? { ...each, ...part } : each)) });
          return (
            <tr key={column} className={part}>
              <td>
                <input
                  type="checkbox"
                  aria-label={`Include ${name}`}
                  checked={part !== "leftOut"}
                  onChange={(event) => give(event.target.checked ? "other" : "leftOut")}
                />
              </td>
              <th scope="row">{name}</th>
              <td>
                <p className="values">{preview.examples[column]?.join("  ·  ")}</p>
                {text && (
                  <input
                    aria-label={`Question for ${name}`}
                    placeholder="Question (read with short answers like “Yes”)"
                    defaultValue={text.question}
                    onBlur={(event) => change({ question: event.target.value })}
                  />
                )}
                {text && footer && (
                  <Tick checked={text.footer !== ""} onChange={(off) => change({ footer: off ? footer : "" })}>
                    Leave out the footer under most texts: <q>{footer}</q>
                  </Tick>
                )}
              </td>
              <td>
                {part === "leftOut" ? (
                  <span className="muted">
                    {preview.mapping.leftOut.includes(column) ? "Left out: may identify people" : "Left out"}
                  </span>
                ) : (
                  <Select label={`Use ${name} as`} value={part} options={PARTS} onChange={give} />
                )}
              </td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}
