import { useState } from "react";

import { commands, type Question, useAction } from "../backend";
import { Button, Tick } from "../parts/controls";
import { Dialog } from "../parts/Dialog";
import { announce } from "../shell/notices";

export function ReportDialog({ question, onClose }: { question: Question; onClose: () => void }) {
  const [reasons, setReasons] = useState(true);
  const [quotes, setQuotes] = useState(false);
  const save = useAction(
    commands.saveReport,
    (notices) => notices && announce(["Saved the report.", ...notices].join(" ")),
  );
  const start = () => {
    save.run({ question, reasons, quotes: reasons && quotes });
    onClose();
  };
  return (
    <Dialog title="Report" onClose={onClose}>
      <p className="muted">
        One web page to print or send, with the shares as Totals counts them and a section on methods. It shows no group
        of fewer than five people.
      </p>
      <Tick checked={reasons} onChange={setReasons}>
        Main reasons, which can take a few minutes for each target
      </Tick>
      {reasons && (
        <Tick checked={quotes} onChange={setQuotes}>
          Quotes. People can be recognised by their words, so read them first
        </Tick>
      )}
      <div className="row">
        <Button look="primary" onClick={start}>
          Save…
        </Button>
        <Button onClick={onClose}>Cancel</Button>
      </div>
    </Dialog>
  );
}
