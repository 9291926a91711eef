// Renders a mutant as a diff of its source line, or of its expression only if it is inside a macro expansion.

import type { Mutant } from "fencepost";
import { isStale } from "../state/analysis.ts";
import { workspace } from "../state/workspace.ts";

export function MutantDiff({ mutant }: { mutant: Mutant }) {
  const { location, original, replacement } = mutant;
  const file = workspace.value.files.find(({ path }) => path === location.file);
  // The location in a stale report may not match the current source text.
  const lines = mutant.patchable && file && !isStale.value ? file.text.split(/\r\n|\r|\n/) : [];
  const getLineCharacters = (line: number) => [...(lines[line - 1] ?? "")];
  const prefix = getLineCharacters(location.line).slice(0, location.column - 1);
  const suffix = getLineCharacters(location.end_line).slice(location.end_column - 1);
  const renderRow = (kind: string, sign: string, text: string) => (
    <div class={kind}>
      <span class="sign">{sign}</span>
      <span>
        {prefix.join("").trimStart()}
        <mark>{text}</mark>
        {suffix.join("")}
      </span>
    </div>
  );
  return (
    <div class="diff">
      {renderRow("removed", "−", original)}
      {renderRow("added", "+", replacement)}
    </div>
  );
}
