// Renders annotations as CodeMirror decorations: verdict underlines, gutter symbols, executed lines, condition values.

import { type Range, RangeSet, StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, GutterMarker, gutter, WidgetType } from "@codemirror/view";
import { classifyVerdict, type Location, type VerdictKey } from "fencepost";
import { describeConditionLetter } from "../reports.ts";
import { findMostSevere, SYMBOLS } from "../verdicts.ts";
import type { Annotations } from "./annotations.ts";

/** Replaces the annotations. An undefined value retains the current decorations. */
export const setAnnotations = StateEffect.define<Annotations | undefined>();

interface Marks {
  decorations: DecorationSet;
  symbols: RangeSet<GutterMarker>;
}

export const marksField = StateField.define<Marks>({
  create: () => ({ decorations: Decoration.none, symbols: RangeSet.empty }),
  update(previous, { effects, changes, docChanged, newDoc }) {
    const effect = effects.find((candidate) => candidate.is(setAnnotations));
    if (effect?.value) return buildMarks(newDoc, effect.value);
    if (!docChanged) return previous;
    return { decorations: previous.decorations.map(changes), symbols: previous.symbols.map(changes) };
  },
  provide: (field) => [
    EditorView.decorations.from(field, ({ decorations }) => decorations),
    gutter({ class: "verdict-gutter", markers: (view) => view.state.field(field).symbols }),
  ],
});

/** Converts `location`, whose columns count code points, to a range of UTF-16 offsets in `text`. */
export function getOffsetRange(text: Text, location: Location): { from: number; to: number } {
  const computeOffset = (lineNumber: number, column: number) => {
    const line = text.line(Math.min(Math.max(lineNumber, 1), text.lines));
    return line.from + [...line.text].slice(0, Math.max(column - 1, 0)).join("").length;
  };
  const from = computeOffset(location.line, location.column);
  return { from, to: Math.max(from, computeOffset(location.end_line, location.end_column)) };
}

function buildMarks(text: Text, { verdicts, selection, lines, values }: Annotations): Marks {
  const ranges: Range<Decoration>[] = [];
  const addMark = (location: Location, attributes: Record<string, string>) => {
    const { from, to } = getOffsetRange(text, location);
    if (from < to) ranges.push(Decoration.mark({ attributes }).range(from, to));
  };
  if (selection) addMark(selection, { class: "mark-selected" });
  for (const verdict of verdicts)
    addMark(verdict.location, { class: `mark ${classifyVerdict(verdict)}`, title: verdict.status });
  for (const line of new Set(lines)) {
    if (line >= 1 && line <= text.lines) ranges.push(Decoration.line({ class: "on-path" }).range(text.line(line).from));
  }
  for (const { location, letters } of values) {
    const { to } = getOffsetRange(text, location);
    for (const letter of letters)
      ranges.push(Decoration.widget({ widget: new ConditionValueWidget(letter), side: 1 }).range(to));
  }
  const byLine = Map.groupBy(verdicts, ({ location }) => text.lineAt(getOffsetRange(text, location).from).from);
  const symbols = [...byLine].map(([from, lineVerdicts]) =>
    new VerdictMarker(findMostSevere<VerdictKey>(lineVerdicts) ?? { status: "unknown" }).range(from),
  );
  return { decorations: Decoration.set(ranges, true), symbols: RangeSet.of(symbols, true) };
}

class VerdictMarker extends GutterMarker {
  constructor(readonly verdict: VerdictKey) {
    super();
  }

  override eq(other: VerdictMarker): boolean {
    return other.verdict.status === this.verdict.status && other.verdict.justification === this.verdict.justification;
  }

  override toDOM(): HTMLElement {
    const category = classifyVerdict(this.verdict);
    return createSpan(`symbol ${category}`, SYMBOLS[category], this.verdict.status);
  }
}

class ConditionValueWidget extends WidgetType {
  constructor(readonly letter: string) {
    super();
  }

  override eq(other: ConditionValueWidget): boolean {
    return other.letter === this.letter;
  }

  override toDOM(): HTMLElement {
    const { role, text } = describeConditionLetter(this.letter);
    return createSpan(`letter ${role}`, this.letter, text);
  }
}

function createSpan(className: string, textContent: string, title: string): HTMLElement {
  return Object.assign(document.createElement("span"), { className, textContent, title });
}
