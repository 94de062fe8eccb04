import { useState } from "react";

import { commands, type Filter, useAction, useAsk } from "../backend";
import { Button, Field, Select } from "../parts/controls";
import { Dialog } from "../parts/Dialog";
import { announce } from "../shell/notices";
import { counted } from "../words";
import { EVERYTHING } from "./Filters";

const FORMATS = [
  ["xlsx", "Excel workbook (.xlsx)"],
  ["csv", "CSV"],
  ["jsonl", "JSON lines (.jsonl)"],
] as const;

export function ExportDialog({ filter, rows, onClose }: { filter: Filter; rows: number; onClose: () => void }) {
  const filtered = useAsk("count", [filter]).data ?? rows;
  const [all, setAll] = useState(true);
  const [format, setFormat] = useState<string>("xlsx");
  const save = useAction(commands.exportRows, (count) => {
    if (count === null) return;
    announce(`Exported ${counted(count, "row")}.`);
    onClose();
  });
  const scopes = [
    [true, `All ${counted(rows, "row")}`] as const,
    ...(filtered < rows ? [[false, `The ${counted(filtered, "filtered row")}`] as const] : []),
  ];
  return (
    <Dialog title="Export" onClose={onClose}>
      <Field label="Rows">
        <Select label="Rows to export" value={all} options={scopes} onChange={setAll} />
      </Field>
      <Field label="Format">
        <Select label="Format" value={format} options={FORMATS} onChange={setFormat} />
      </Field>
      <p className="muted">
        Each row has your columns, its stance, any label from a person, and the classifier's own answer with its
        probabilities.
      </p>
      <div className="row">
        <Button look="primary" busy={save.busy} onClick={() => save.run(all ? EVERYTHING : filter, format)}>
          Save…
        </Button>
        <Button onClick={onClose}>Cancel</Button>
      </div>
    </Dialog>
  );
}
