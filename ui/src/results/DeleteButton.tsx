import { Trash2 } from "lucide-react";
import { useState } from "react";

import { type Deleted, useAction } from "../backend";
import { Button } from "../parts/controls";
import { Dialog } from "../parts/Dialog";
import { announce } from "../shell/notices";
import { counted } from "../words";

interface Props {
  /** Such as "this response". */
  what: string;
  erase: () => Promise<Deleted>;
  onDeleted: () => void;
}

export function DeleteButton({ what, erase, onDeleted }: Props) {
  const [asking, setAsking] = useState(false);
  const action = useAction(erase, ({ records, classifiers }) => {
    const marked =
      classifiers.length > 0 ? ` Train these again, since they learned from it: ${classifiers.join(", ")}.` : "";
    announce(`Deleted ${counted(records, "response")}.${marked}`);
    onDeleted();
  });
  const confirm = () => {
    setAsking(false);
    action.run();
  };
  return (
    <>
      <Button look="quiet" icon={Trash2} busy={action.busy} onClick={() => setAsking(true)}>
        Delete {what}…
      </Button>
      {asking && (
        <Dialog title={`Delete ${what}?`} onClose={() => setAsking(false)}>
          <p>
            A response is erased whole: its texts, its labels and stances on every target, and the examples that were
            generated from it. This cannot be undone.
          </p>
          <div className="row">
            <Button onClick={() => setAsking(false)}>Cancel</Button>
            <Button look="primary" onClick={confirm}>
              Erase for good
            </Button>
          </div>
        </Dialog>
      )}
    </>
  );
}
