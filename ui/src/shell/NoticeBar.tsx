import { CircleAlert, CircleCheck, X } from "lucide-react";
import { useEffect } from "react";

import type { Home } from "../backend";
import { GetModels } from "../models/GetModels";
import { Button } from "../parts/controls";
import { Dialog } from "../parts/Dialog";
import { message } from "../words";
import { notify, useNotice } from "./notices";

export function NoticeBar({ home }: { home: Home }) {
  const notice = useNotice();
  useEffect(() => {
    const timer = notice?.kind === "done" ? setTimeout(() => notify(null), 6000) : undefined;
    return () => clearTimeout(timer);
  }, [notice]);

  if (!notice) return null;
  if (notice.kind === "missingModel") {
    return (
      <Dialog title="A model is needed" onClose={() => notify(null)}>
        <GetModels home={home} names={[notice.detail]} onStart={() => notify(null)}>
          <Button look="quiet" onClick={() => notify(null)}>
            Not now
          </Button>
        </GetModels>
      </Dialog>
    );
  }
  const done = notice.kind === "done";
  return (
    <div className={`notice ${done ? "done" : "failed"}`} role={done ? "status" : "alert"}>
      {done ? <CircleCheck aria-hidden /> : <CircleAlert aria-hidden />}
      <p>{done ? notice.detail : message(notice)}</p>
      <Button look="quiet" icon={X} aria-label="Dismiss" onClick={() => notify(null)} />
    </div>
  );
}
