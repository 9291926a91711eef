// Generic UI controls. They wrap native elements to inherit their keyboard behaviour.

import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";

interface ChoiceProps<Value> {
  label: string;
  options: readonly Value[];
  value: Value;
  onChange: (value: Value) => void;
  formatOption?: (value: Value) => string;
}

export function SegmentedControl<Value extends string>({
  label,
  options,
  value,
  onChange,
  formatOption,
}: ChoiceProps<Value>) {
  const groupName = useId();
  return (
    <div class="segmented" role="radiogroup" aria-label={label}>
      {options.map((option) => (
        <label key={option}>
          <input type="radio" name={groupName} checked={option === value} onChange={() => onChange(option)} />
          {formatOption?.(option) ?? option}
        </label>
      ))}
    </div>
  );
}

export function Select<Value extends string>({ label, options, value, onChange, formatOption }: ChoiceProps<Value>) {
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value as Value)}>
      {options.map((option) => (
        <option key={option} value={option}>
          {formatOption?.(option) ?? option}
        </option>
      ))}
    </select>
  );
}

interface CheckboxProps {
  label: string;
  help?: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
}

export function Checkbox({ label, help, checked, onChange }: CheckboxProps) {
  return (
    <label class="checkbox">
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.currentTarget.checked)} />
      <span>
        {label} {help && <small>{help}</small>}
      </span>
    </label>
  );
}

interface FilePickerProps {
  label: string;
  accept?: string;
  multiple?: boolean;
  isDirectory?: boolean;
  onPick: (files: [File, ...File[]]) => void;
}

export function FilePicker({ label, accept, multiple, isDirectory = false, onPick }: FilePickerProps) {
  const handleChange = (input: HTMLInputElement) => {
    const [first, ...rest] = input.files ?? [];
    if (first) onPick([first, ...rest]);
    input.value = "";
  };
  return (
    <label class="button">
      {label}
      <input
        type="file"
        accept={accept}
        multiple={multiple}
        ref={(input) => void input?.toggleAttribute("webkitdirectory", isDirectory)}
        onChange={(event) => handleChange(event.currentTarget)}
      />
    </label>
  );
}

interface DialogProps {
  title: string;
  onClose: () => void;
  children: ComponentChildren;
}

export function Dialog({ title, onClose, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const [element, opener] = [dialog.current, document.activeElement];
    element?.setAttribute("closedby", "any");
    element?.showModal();
    return () => {
      element?.close();
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, []);
  return (
    <dialog ref={dialog} aria-label={title} onCancel={onClose}>
      <div class="dialog-title">
        <h2>{title}</h2>
        <CrossButton label="Close" onClick={onClose} />
      </div>
      {children}
    </dialog>
  );
}

/** A button that shows only “✕”, for closing or removing something. `label` is its accessible name. */
export function CrossButton({ label, ...attributes }: { label: string; tabIndex?: number; onClick: () => void }) {
  return (
    <button type="button" class="borderless" aria-label={label} {...attributes}>
      ✕
    </button>
  );
}

export function EmptyState({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

/** A scrollable region, focusable for keyboard accessibility. */
export function ScrollArea({ label, children }: { label: string; children: ComponentChildren }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll it
    <section class="scroll-area" aria-label={label} tabIndex={0}>
      {children}
    </section>
  );
}

interface TileProps {
  title: ComponentChildren;
  children: ComponentChildren;
  onClick: () => void;
}

export function Tile({ title, children, onClick }: TileProps) {
  return (
    <button type="button" class="tile" onClick={onClick}>
      <strong>{title}</strong> <small>{children}</small>
    </button>
  );
}

/** A tile with a button named `removeLabel` in its corner. The button is hidden if `onRemove` is undefined. */
export function RemovableTile({
  removeLabel,
  onRemove,
  ...tileProps
}: TileProps & { removeLabel: string; onRemove?: () => void }) {
  return (
    <div class="removable">
      <Tile {...tileProps} />
      {onRemove && <CrossButton label={removeLabel} onClick={onRemove} />}
    </div>
  );
}
