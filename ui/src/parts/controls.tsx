import { CircleAlert, Hourglass, type LucideIcon } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";

import { failure } from "../backend";
import { message } from "../words";

interface ButtonProps extends ComponentProps<"button"> {
  look?: "primary" | "plain" | "quiet";
  icon?: LucideIcon;
  busy?: boolean;
}

export function Button({ look = "plain", icon: Icon, busy, children, ...rest }: ButtonProps) {
  return (
    <button
      type="button"
      className={`button ${look}`}
      title={rest["aria-label"]}
      {...rest}
      disabled={rest.disabled === true || busy}
    >
      {busy ? <Hourglass aria-hidden /> : Icon && <Icon aria-hidden />}
      {children}
    </button>
  );
}

interface SelectProps<T> {
  label: string;
  value: T;
  options: readonly (readonly [T, string])[];
  onChange: (value: T) => void;
}

/** Values may be anything that JSON can compare. */
export function Select<T>({ label, value, options, onChange }: SelectProps<T>) {
  const place = options.findIndex(([option]) => JSON.stringify(option) === JSON.stringify(value));
  return (
    <select
      aria-label={label}
      value={place}
      onChange={(event) => {
        const option = options[Number(event.target.value)];
        if (option) onChange(option[0]);
      }}
    >
      {options.map(([, name], index) => (
        <option key={index} value={index}>
          {name}
        </option>
      ))}
    </select>
  );
}

export function Field({ label, children }: { label: string; children: ReactNode }) {
  return (
    <label className="field">
      <span>{label}</span>
      {children}
    </label>
  );
}

export function Tick({
  checked,
  onChange,
  children,
}: {
  checked: boolean;
  onChange: (checked: boolean) => void;
  children: ReactNode;
}) {
  return (
    <label className="row tick">
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.target.checked)} />
      <span>{children}</span>
    </label>
  );
}

export function Heading({ title, about, children }: { title: string; about?: ReactNode; children?: ReactNode }) {
  return (
    <header className="heading">
      <div>
        <h1>{title}</h1>
        {about && <p className="muted">{about}</p>}
      </div>
      <div className="row">{children}</div>
    </header>
  );
}

export function Empty({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Problem({ error }: { error: unknown }) {
  return (
    <p className="problem" role="alert">
      <CircleAlert aria-hidden /> {message(failure(error))}
    </p>
  );
}

/**
 * Stands in for an answer that is on its way, or that failed. Nothing on the page is animated,
 * because without a GPU that takes a third of a core from the models.
 */
export function Waiting({ error, children }: { error: unknown; children: ReactNode }) {
  if (error) return <Problem error={error} />;
  return (
    <p className="waiting" role="status">
      <Hourglass aria-hidden /> {children}
    </p>
  );
}
