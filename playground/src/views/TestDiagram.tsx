// Draws the selected step's pointer inputs as boxes and arrows, and its calls as a sequence.

import { type FunctionReport, getComputedOutputs, type Step } from "fencepost";
import { ScrollArea } from "../components/controls.tsx";
import { getEntries, getOwnValue } from "../dictionary.ts";
import { buildPointerForest, type Call, type MemoryNode, parseCallOrder, selectCallValues } from "./testStructure.ts";

const MAX_MEMBER_COUNT = 12;
const MAX_CALL_GROUP_COUNT = 24;
const SETUP_SUFFIX = "#setup";

/** Renders up to two entries of a definition list. */
export function TestDiagram({ report, step }: { report: FunctionReport; step: Step }) {
  const roots = buildPointerForest(step.inputs, report.signals);
  const outputs = getComputedOutputs(step);
  const callGroups = parseCallOrder(getOwnValue(outputs, "#order") ?? "");
  const setupKeys = getEntries(step.inputs).flatMap(([key, value]) =>
    key.endsWith(SETUP_SUFFIX) && value !== "0" ? key : [],
  );
  const renderCall = (call: Call) => (
    <CallRow
      key={`${call.name}${call.ordinal}`}
      name={call.name}
      sent={selectCallValues(outputs, call)}
      received={selectCallValues(step.inputs, call)}
    />
  );
  const listSetupArguments = (setupKey: string) =>
    getEntries(step.inputs).flatMap(([key, value]): [string, string][] =>
      key.includes(`${setupKey}.`) ? [[key.replace(`${setupKey}.`, ""), value]] : [],
    );
  return (
    <>
      {roots.length > 0 && (
        <>
          <dt>Pointers</dt>
          <dd>
            <ScrollArea label="Pointer diagram">
              <MemoryNodes nodes={roots} />
            </ScrollArea>
          </dd>
        </>
      )}
      {callGroups.length + setupKeys.length > 0 && (
        <>
          <dt>Calls</dt>
          <dd>
            <ol class="call-sequence" aria-label="Call sequence">
              {setupKeys.map((key) => (
                <CallRow key={key} name={key.replace(SETUP_SUFFIX, "")} sent={listSetupArguments(key)} received={[]} />
              ))}
              <li>
                <code class="callee under-test">{report.name}()</code>
                <ol class="call-sequence">
                  {callGroups.slice(0, MAX_CALL_GROUP_COUNT).map(({ calls, repeatCount }, index) =>
                    repeatCount === 1 ? (
                      calls.map(renderCall)
                    ) : (
                      <li key={index}>
                        <span class="muted">{repeatCount} times; the first:</span>
                        <ol class="call-sequence">{calls.map(renderCall)}</ol>
                      </li>
                    ),
                  )}
                  {callGroups.length > MAX_CALL_GROUP_COUNT && (
                    <li class="muted">and {callGroups.length - MAX_CALL_GROUP_COUNT} more</li>
                  )}
                </ol>
              </li>
            </ol>
          </dd>
        </>
      )}
    </>
  );
}

function MemoryNodes({ nodes }: { nodes: MemoryNode[] }) {
  return (
    <ul class="memory">
      {nodes.slice(0, MAX_MEMBER_COUNT).map(({ name, value, isPointer, members }) => (
        <li key={name}>
          <code>{name}</code>
          {isPointer && <span class="pointer-arrow" role="img" aria-label="points to" />}
          {value !== undefined && <code class={isPointer ? "pointer-target" : "scalar"}>{value}</code>}
          {members.length > 0 && <MemoryNodes nodes={members} />}
        </li>
      ))}
      {nodes.length > MAX_MEMBER_COUNT && <li class="muted">and {nodes.length - MAX_MEMBER_COUNT} more</li>}
    </ul>
  );
}

interface CallRowProps {
  name: string;
  /** The arguments, or the value of a volatile write. */
  sent: [string, string][];
  /** The result of a stub, and the values that it writes. */
  received: [string, string][];
}

function CallRow({ name, sent, received }: CallRowProps) {
  const formatValues = (values: [string, string][]) =>
    values.map(([key, value]) => (key ? `${key} = ${value}` : value)).join(", ");
  const text = name.endsWith("=")
    ? `${name.slice(0, -1)} = ${formatValues(sent)}`
    : `${name.slice(0, -2)}(${formatValues(sent)})`;
  const { results = [], writes = [] } = Object.groupBy(received, ([key]) => (key ? "writes" : "results"));
  return (
    <li>
      <code class="callee">{text}</code>
      {writes.length > 0 && (
        <span class="muted">
          {" "}
          sets <code>{formatValues(writes)}</code>
        </span>
      )}
      {results.length > 0 && (
        <span class="muted">
          {" "}
          returns <code>{formatValues(results)}</code>
        </span>
      )}
    </li>
  );
}
