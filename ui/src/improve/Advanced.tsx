import { useState } from "react";

import { commands, type ImproveSettings, type Prompt, type Step, useAction, useAsk } from "../backend";
import { Button, Field, Select } from "../parts/controls";
import { announce } from "../shell/notices";

const NUMBERS = [
  { key: "examples", label: "Examples to write", min: 0, max: 5000, step: 1 },
  { key: "epochs", label: "Passes in training", min: 1, max: 50, step: 1 },
  { key: "swapChance", label: "Chance of swapping a word", min: 0, max: 1, step: 0.1 },
  { key: "seed", label: "Random seed", min: 0, max: 999_999, step: 1 },
] as const;

const STEPS: (readonly [Step, string])[] = [
  ["encode_guided", "Give the reason for a stance"],
  ["invent", "Think of a reason"],
  ["targets", "Name targets"],
  ["write", "Write an example"],
  ["label", "Vote on an example"],
  ["name", "Name a main reason"],
];

export function Advanced({
  settings,
  onChange,
}: {
  settings: ImproveSettings;
  onChange: (settings: ImproveSettings) => void;
}) {
  const [step, setStep] = useState<Step>("write");
  const prompt = useAsk("prompts", []).data?.find((each) => each.step === step);
  return (
    <details>
      <summary>Advanced</summary>
      <div className="stack">
        <div className="row wrap fields">
          {NUMBERS.map(({ key, label, ...limits }) => (
            <Field key={key} label={label}>
              <input
                type="number"
                {...limits}
                required
                defaultValue={settings[key]}
                onChange={(event) =>
                  event.target.validity.valid && onChange({ ...settings, [key]: event.target.valueAsNumber })
                }
              />
            </Field>
          ))}
          <Field label="Prompt">
            <Select label="Prompt" value={step} options={STEPS} onChange={setStep} />
          </Field>
        </div>
        {prompt && <Editor key={prompt.source} prompt={prompt} />}
      </div>
    </details>
  );
}

function Editor({ prompt }: { prompt: Prompt }) {
  const [source, setSource] = useState(prompt.source);
  const save = useAction(commands.setPrompt, () => announce("The prompt is saved in this project."));
  return (
    <>
      <textarea
        className="code"
        aria-label="The prompt's template"
        rows={12}
        value={source}
        onChange={(event) => setSource(event.target.value)}
      />
      <div className="row">
        <Button disabled={source === prompt.source} onClick={() => save.run(prompt.step, source)}>
          Save the prompt
        </Button>
        <Button look="quiet" disabled={!prompt.replaced} onClick={() => save.run(prompt.step, null)}>
          Go back to the built-in one
        </Button>
      </div>
    </>
  );
}
