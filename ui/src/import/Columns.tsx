import type { Mapping, Preview } from "../backend";
import { Select } from "../parts/controls";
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
          const give = (next: Part) => onChange(withPart(mapping, column, next, question));
          const ask = (asked: string) =>
            onChange({
              ...mapping,
              texts: mapping.texts.map((text) => (text.column === column ? { ...text, question: asked } : text)),
            });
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
                {part === "text" && (
                  <input
                    aria-label={`Question for ${name}`}
                    placeholder="Question (read with short answers like “Yes”)"
                    defaultValue={mapping.texts.find((text) => text.column === column)?.question}
                    onBlur={(event) => ask(event.target.value)}
                  />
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
