import { Server } from "lucide-react";
import { useState } from "react";

import { commands, useAction } from "../backend";
import { Button, Field } from "../parts/controls";

export function Servers({ servers, busy }: { servers: string[]; busy: boolean }) {
  const [typed, setTyped] = useState(servers.join(" "));
  const choose = useAction(commands.useServers);
  const addresses = typed.split(/[\s,]+/).filter(Boolean);
  return (
    <details className="card" open={servers.length > 0}>
      <summary>Run the writer on your organisation's servers</summary>
      <div className="stack">
        <p className="muted">
          The texts that the writer reads are then sent to your llama-server or vLLM replicas, for every project. Use
          https unless the network is trusted.
        </p>
        <Field label="Addresses, with spaces between them">
          <input
            value={typed}
            placeholder="https://llm.example.org:8080"
            onChange={(event) => setTyped(event.target.value)}
          />
        </Field>
        <div className="row">
          <Button busy={choose.busy} disabled={busy || addresses.length === 0} onClick={() => choose.run(addresses)}>
            Send texts there
          </Button>
          {servers.length > 0 && (
            <Button disabled={busy} onClick={() => choose.run([])}>
              Keep texts on this computer
            </Button>
          )}
        </div>
      </div>
    </details>
  );
}

/** Stays on the screen for as long as texts can leave this computer. */
export function ServerWarning({ servers }: { servers: string[] }) {
  return (
    servers.length > 0 && (
      <p className="leaving" role="status">
        <Server aria-hidden /> Texts are sent to {servers.join(", ")} for reasons, suggestions and Improve.
      </p>
    )
  );
}
