import { type SyntheticEvent, useState } from "react";

import { commands, failure, useAction } from "../backend";
import { Button, Field, Problem } from "../parts/controls";
import { Dialog } from "../parts/Dialog";
import { fileName } from "../words";
import { announce } from "./notices";

function Secret({ label, value, onChange }: { label: string; value: string; onChange: (value: string) => void }) {
  return (
    <Field label={label}>
      <input type="password" autoComplete="off" value={value} onChange={(event) => onChange(event.target.value)} />
    </Field>
  );
}

/** Gives `null` while the two fields differ. */
export function NewPassphrase({ label, onChange }: { label: string; onChange: (passphrase: string | null) => void }) {
  const [[first, again], setTyped] = useState<[string, string]>(["", ""]);
  const type = (one: string, other: string) => {
    setTyped([one, other]);
    onChange(one === other || !one ? one : null);
  };
  return (
    <>
      <Secret label={label} value={first} onChange={(typed) => type(typed, again)} />
      {first && <Secret label="Again. It cannot be recovered" value={again} onChange={(typed) => type(first, typed)} />}
    </>
  );
}

/** A wrong passphrase is shown in the dialog, since a notice would lie behind it. */
function useAttempt(attempt: () => Promise<unknown>, onDone: () => void) {
  const action = useAction(
    () => attempt().then(() => null, failure),
    (error) => error ?? onDone(),
  );
  const submit = (event: SyntheticEvent) => {
    event.preventDefault();
    action.run();
  };
  return { submit, busy: action.busy, problem: action.outcome && <Problem error={action.outcome} /> };
}

export function Unlock({ path, onOpened, onClose }: { path: string; onOpened: () => void; onClose: () => void }) {
  const [passphrase, setPassphrase] = useState("");
  const { submit, busy, problem } = useAttempt(() => commands.openProject(path, passphrase), onOpened);
  return (
    <Dialog title={`${fileName(path)} is encrypted`} onClose={onClose}>
      <form className="stack" onSubmit={submit}>
        <Secret label="Passphrase" value={passphrase} onChange={setPassphrase} />
        {problem}
        <div className="row">
          <Button look="primary" type="submit" busy={busy}>
            Unlock
          </Button>
          <Button onClick={onClose}>Cancel</Button>
        </div>
      </form>
    </Dialog>
  );
}

export function ChangePassphrase({ encrypted, onClose }: { encrypted: boolean; onClose: () => void }) {
  const [current, setCurrent] = useState("");
  const [next, setNext] = useState<string | null>("");
  const { submit, busy, problem } = useAttempt(
    () => commands.changePassphrase(current, next ?? current),
    () => {
      announce(next ? "The project is encrypted with the new passphrase." : "The project is no longer encrypted.");
      onClose();
    },
  );
  return (
    <Dialog title="Passphrase" onClose={onClose}>
      <form className="stack" onSubmit={submit}>
        <p className="muted">A passphrase encrypts the whole project file. Exports and reports are not encrypted.</p>
        {encrypted && <Secret label="Current passphrase" value={current} onChange={setCurrent} />}
        <NewPassphrase label="New passphrase" onChange={setNext} />
        {problem}
        <div className="row">
          <Button look="primary" type="submit" busy={busy} disabled={!next}>
            Encrypt
          </Button>
          {encrypted && next === "" && (
            <Button busy={busy} onClick={submit}>
              Remove the encryption
            </Button>
          )}
          <Button onClick={onClose}>Cancel</Button>
        </div>
      </form>
    </Dialog>
  );
}
