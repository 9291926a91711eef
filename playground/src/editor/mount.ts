// Creates the CodeMirror editor. Writes edits to the workspace, and applies annotations, diagnostics and scroll
// requests.

import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { cpp } from "@codemirror/lang-cpp";
import { bracketMatching, indentOnInput, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { search, searchKeymap } from "@codemirror/search";
import { EditorState, type Transaction } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, type ViewUpdate } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { batch, computed, effect, untracked } from "@preact/signals";
import type { Location } from "fencepost";
import type { SourceFile } from "../sourceFile.ts";
import { selectedEntry } from "../state/analysis.ts";
import { isSettingsFile } from "../state/projectFiles.ts";
import { scrollRequest } from "../state/selection.ts";
import { editFile, isExercise, workspace, workspaceGeneration } from "../state/workspace.ts";
import { annotations, diagnostics, selectConditionAt } from "./annotations.ts";
import { getOffsetRange, marksField, setAnnotations } from "./marks.ts";

const openPath = computed(() => workspace.value.openPath);
const openFile = computed(() => workspace.value.files.find(({ path }) => path === openPath.value) as SourceFile);

export function mountEditor(parent: HTMLElement): () => void {
  // Caches each file's undo history and cursor across file switches. Each edit creates a new `SourceFile` key.
  const statesByFile = new WeakMap<SourceFile, EditorState>();
  const getOpenFile = () => openFile.peek();
  let displayed = { file: getOpenFile(), generation: workspaceGeneration.peek() };

  // Writes an edit to the workspace before CodeMirror parses and draws it, so that the worker runs meanwhile.
  const dispatchTransactions = (transactions: readonly Transaction[]): void => {
    const edit = transactions.findLast(({ docChanged }) => docChanged);
    if (edit) {
      batch(() => {
        editFile(openPath.peek(), edit.newDoc.toString());
        displayed.file = getOpenFile();
      });
    }
    view.update(transactions);
  };

  const handleUpdate = (update: ViewUpdate): void => {
    // Writing a signal runs the effects below, which dispatch transactions. CodeMirror permits this in a listener.
    if (!update.docChanged && update.transactions.some((transaction) => transaction.isUserEvent("select"))) {
      const { head } = update.state.selection.main;
      const line = update.state.doc.lineAt(head);
      selectConditionAt(line.number, [...line.text.slice(0, head - line.from)].length + 1);
    }
    statesByFile.set(getOpenFile(), view.state);
  };

  const view = new EditorView({ parent, state: createState(getOpenFile(), handleUpdate), dispatchTransactions });

  const showOpenFile = () => {
    if (openFile.value === displayed.file && workspaceGeneration.value === displayed.generation) return;
    displayed = { file: openFile.value, generation: workspaceGeneration.value };
    untracked(() => view.setState(statesByFile.get(getOpenFile()) ?? createState(getOpenFile(), handleUpdate)));
  };

  const effects = [
    effect(() => {
      showOpenFile();
      const [effects, messages] = [setAnnotations.of(annotations.value), diagnostics.value];
      // An edit runs this effect before its transaction is applied, when no other transaction may be dispatched.
      queueMicrotask(() => {
        const editorDiagnostics = messages.map(({ location, ...diagnostic }) => ({
          ...getOffsetRange(view.state.doc, location),
          ...diagnostic,
        }));
        view.dispatch(setDiagnostics(view.state, editorDiagnostics), { effects });
      });
    }),
    effect(() => {
      const location = scrollRequest.value?.location;
      untracked(() => {
        showOpenFile();
        if (location?.file !== openPath.value) return;
        scrollToLocation(view, location);
      });
    }),
    // Scrolls a newly opened file to the selected function, past its licence header and declarations.
    effect(() => {
      const location = selectedEntry.value?.location;
      const isAtInitialPosition =
        view.state.selection.main.head === 0 && view.scrollDOM.scrollTop === 0 && !view.hasFocus;
      if (location?.file === openPath.value && isAtInitialPosition) untracked(() => scrollToLocation(view, location));
    }),
  ];
  return () => {
    for (const disposeEffect of effects) disposeEffect();
    view.destroy();
  };
}

/** Moves the cursor to `location`, and scrolls it to the top unless it is within the upper 80% of the viewport. */
function scrollToLocation(view: EditorView, location: Location): void {
  const { from } = getOffsetRange(view.state.doc, location);
  const viewportOffset = view.lineBlockAt(from).top - view.scrollDOM.scrollTop;
  const y = viewportOffset >= 0 && viewportOffset < 0.8 * view.scrollDOM.clientHeight ? "nearest" : "start";
  view.dispatch({ selection: { anchor: from }, effects: EditorView.scrollIntoView(from, { y, yMargin: 60 }) });
}

function createState(file: SourceFile, handleUpdate: (update: ViewUpdate) => void): EditorState {
  return EditorState.create({
    doc: file.text,
    extensions: [
      lineNumbers(),
      marksField,
      EditorView.lineWrapping,
      history(),
      isSettingsFile(file.path) ? [] : cpp(),
      syntaxHighlighting(classHighlighter),
      bracketMatching(),
      indentOnInput(),
      indentUnit.of("    "),
      search({ top: true }),
      keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap, indentWithTab]),
      EditorState.readOnly.of(isExercise.value),
      EditorView.contentAttributes.of({ "aria-label": "C source. Press Escape, then Tab, to leave.", tabindex: "0" }),
      EditorView.updateListener.of(handleUpdate),
    ],
  });
}
