/** The part that each column plays, read from and written to a mapping. */

import type { Mapping, TextColumn } from "../backend";

const SINGLE = ["id", "date", "target", "label", "context", "weight"] as const;

export const PARTS = [
  ["text", "Text to analyse"],
  ["group", "Group to compare by"],
  ["date", "Date"],
  ["id", "ID"],
  ["target", "Target"],
  ["label", "Label given by a person"],
  ["context", "Question or post replied to"],
  ["weight", "Survey weight"],
  ["other", "Keep, for the export"],
] as const;

export type Part = (typeof PARTS)[number][0] | "leftOut";

export function partOf(mapping: Mapping, column: number): Part {
  if (mapping.leftOut.includes(column)) return "leftOut";
  if (mapping.texts.some((text) => text.column === column)) return "text";
  return SINGLE.find((part) => mapping[part] === column) ?? (mapping.groups.includes(column) ? "group" : "other");
}

/** `asText` is the column as it would be read if its part is that of a text. */
export function withPart(mapping: Mapping, part: Part, asText: TextColumn): Mapping {
  const { column } = asText;
  const listed = (columns: number[], belongs: boolean) => [
    ...columns.filter((other) => other !== column),
    ...(belongs ? [column] : []),
  ];
  const next = {
    ...mapping,
    texts: [...mapping.texts.filter((text) => text.column !== column), ...(part === "text" ? [asText] : [])],
    groups: listed(mapping.groups, part === "group"),
    leftOut: listed(mapping.leftOut, part === "leftOut"),
  };
  for (const single of SINGLE) {
    if (single === part) next[single] = column;
    else if (next[single] === column) next[single] = null;
  }
  return next;
}
