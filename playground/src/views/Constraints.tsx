// The settings for input constraints: value ranges, buffer lengths and preconditions.

import { useState } from "preact/hooks";
import { Checkbox, CrossButton } from "../components/controls.tsx";
import { copyWithEntry, type Dictionary, getEntries, getOwnValue } from "../dictionary.ts";
import { report, selectedEntry } from "../state/analysis.ts";
import { FUNCTION_WILDCARD } from "../state/config.ts";
import { updateBuild, updateOptions, workspace } from "../state/workspace.ts";

export function Constraints() {
  const { ranges, buffers } = workspace.value.options;
  const { preconditions } = workspace.value.build;
  const selectedName = selectedEntry.value?.name ?? report.value?.name;
  const [isWildcard, setWildcard] = useState(false);
  const setRange = (functionName: string, name: string, range?: [string, string]) =>
    updateOptions({ ranges: copyWithNestedEntry(ranges, functionName, name, range) });
  const setBuffer = (functionName: string, name: string, length?: string) =>
    updateOptions({ buffers: copyWithNestedEntry(buffers, functionName, name, length) });
  const setPreconditions = (functionName: string, expressions: string[]) =>
    updateBuild({
      preconditions: copyWithEntry(preconditions, functionName, expressions.length > 0 ? expressions : undefined),
    });

  // Lists the constraints of all functions, so that the constraints of a renamed function can still be removed.
  const constraints = [
    ...getEntries(ranges).flatMap(([functionName, table]) =>
      getEntries(table).map(([name, [minimum, maximum]]) => ({
        text: `${functionName === FUNCTION_WILDCARD ? "every function" : functionName}: ${minimum} ≤ ${name} ≤ ${maximum}`,
        removeConstraint: () => setRange(functionName, name),
      })),
    ),
    ...getEntries(buffers).flatMap(([functionName, table]) =>
      getEntries(table).map(([name, length]) => ({
        text: `${functionName}: ${name}[${length}]`,
        removeConstraint: () => setBuffer(functionName, name),
      })),
    ),
    ...getEntries(preconditions).flatMap(([functionName, expressions]) =>
      expressions.map((text, index) => ({
        text: `${functionName}: ${text}`,
        removeConstraint: () => setPreconditions(functionName, expressions.toSpliced(index, 1)),
      })),
    ),
  ];
  return (
    <section class="card" aria-label="What callers guarantee">
      <h2>What callers guarantee {selectedName && <code>{selectedName}</code>}</h2>
      {constraints.map(({ text, removeConstraint }) => (
        <p class="constraint" key={text}>
          <code>{text}</code>
          <CrossButton label={`Remove ${text}`} onClick={removeConstraint} />
        </p>
      ))}
      <datalist id="inputs">
        {report.value?.signals.slice(0, 200).map(({ name, input }) => input && <option key={name} value={name} />)}
      </datalist>
      {selectedName && (
        <>
          <ConstraintForm
            noun="range"
            fields={["Input", "Least", "Greatest"]}
            onAdd={(name, minimum, maximum) =>
              setRange(isWildcard ? FUNCTION_WILDCARD : selectedName, name, [minimum, maximum])
            }
          />
          <Checkbox label="Add ranges for every function" checked={isWildcard} onChange={setWildcard} />
          <ConstraintForm
            noun="buffer"
            fields={["Pointer", "Length, or its parameter"]}
            onAdd={(name, length) => setBuffer(selectedName, name, length)}
          />
          <ConstraintForm
            noun="precondition"
            fields={["C expression that holds on entry"]}
            onAdd={(text) =>
              setPreconditions(selectedName, [...(getOwnValue(preconditions, selectedName) ?? []), text])
            }
          />
        </>
      )}
    </section>
  );
}

function copyWithNestedEntry<Value>(
  outer: Dictionary<Dictionary<Value>>,
  functionName: string,
  name: string,
  value?: Value,
): Dictionary<Dictionary<Value>> {
  const inner = copyWithEntry(getOwnValue(outer, functionName), name, value);
  return copyWithEntry(outer, functionName, getEntries(inner).length > 0 ? inner : undefined);
}

function ConstraintForm({
  noun,
  fields,
  onAdd,
}: {
  noun: string;
  fields: string[];
  onAdd: (...values: string[]) => void;
}) {
  const handleSubmit = (event: SubmitEvent) => {
    event.preventDefault();
    const form = event.currentTarget as HTMLFormElement;
    onAdd(...[...new FormData(form).values()].map((value) => String(value).trim()));
    form.reset();
  };
  return (
    <form class="inline-form" onSubmit={handleSubmit}>
      {fields.map((field) => (
        <input
          key={field}
          name={field}
          aria-label={field}
          placeholder={field}
          list={field === "Input" ? "inputs" : undefined}
          required
          autocomplete="off"
        />
      ))}
      <button type="submit">Add {noun}</button>
    </form>
  );
}
