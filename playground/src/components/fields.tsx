// Text fields for settings. Each commits a valid value on every keystroke, and shows a value that changes elsewhere.

import type { InputHTMLAttributes } from "preact";
import { useState } from "preact/hooks";

interface FieldProps<Value> {
  label: string;
  value: Value;
  onChange: (value: Value) => void;
}

interface TextFieldProps<Value> extends FieldProps<Value> {
  /** The canonical text of `value`. */
  text: string;
  /** Returns undefined if the text is invalid. */
  parseText: (text: string) => Value | undefined;
  /** Describes the valid values. Shown while the text is invalid. */
  requirement?: string;
  attributes: Pick<InputHTMLAttributes<HTMLInputElement>, "placeholder" | "inputMode">;
}

const MAX_INTEGER = 1_000_000;

function TextField<Value>({ label, value, onChange, text, parseText, requirement, attributes }: TextFieldProps<Value>) {
  // The typed text is shown for as long as `value` is the one that it last committed.
  const [draft, setDraft] = useState<{ text: string; value: Value }>();
  const displayedText = draft && JSON.stringify(draft.value) === JSON.stringify(value) ? draft.text : text;
  const isInvalid = parseText(displayedText) === undefined;
  const handleInput = (newText: string) => {
    const parsedValue = parseText(newText);
    setDraft({ text: newText, value: parsedValue === undefined ? value : parsedValue });
    if (parsedValue !== undefined) onChange(parsedValue);
  };
  return (
    <div class="field">
      <label class="field">
        {label}
        <input
          {...attributes}
          value={displayedText}
          aria-invalid={isInvalid}
          spellcheck={false}
          onInput={(event) => handleInput(event.currentTarget.value)}
        />
      </label>
      {isInvalid && (
        <small role="alert">
          {requirement} {text && `${text} still applies.`}
        </small>
      )}
    </div>
  );
}

/** A field for a list separated by spaces or commas. Separators inside quotes are part of the item. */
export function ListField({ example, ...props }: FieldProps<string[]> & { example: string }) {
  const text = props.value.map((item) => (/[\s,]/.test(item) ? `'${item}'` : item)).join(" ");
  const parseList = (input: string) =>
    [...input.matchAll(/'([^']*)'|(?:"[^"]*"|[^\s,])+/g)].map(([match, quoted]) => quoted ?? match);
  return <TextField {...props} text={text} parseText={parseList} attributes={{ placeholder: `e.g. ${example}` }} />;
}

export function IntegerField({ minimum, ...props }: FieldProps<number> & { minimum: number }) {
  const parseInteger = (text: string) =>
    /^\s*\d+\s*$/.test(text) && Number(text) >= minimum && Number(text) <= MAX_INTEGER ? Number(text) : undefined;
  return (
    <TextField
      {...props}
      text={String(props.value)}
      parseText={parseInteger}
      requirement={`Enter an integer from ${minimum} to ${MAX_INTEGER}.`}
      attributes={{ inputMode: "numeric" }}
    />
  );
}

/** An optional float tolerance. If `value` is null, boundary points are the adjacent floating-point values. */
export function ToleranceField(props: FieldProps<number | null>) {
  const parseTolerance = (text: string) => {
    if (text.trim() === "") return null;
    return Number.isFinite(Number(text)) && Number(text) > 0 ? Number(text) : undefined;
  };
  return (
    <TextField
      {...props}
      text={String(props.value ?? "")}
      parseText={parseTolerance}
      requirement="Enter a number greater than 0, or leave the field empty."
      attributes={{ inputMode: "decimal", placeholder: "e.g. 0.01; empty for the next float" }}
    />
  );
}
