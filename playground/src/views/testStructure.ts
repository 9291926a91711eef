// Derives the pointer graph and the call sequence of a test step from its keys, which docs/formats.md specifies.

import type { Signal } from "fencepost";
import { type Dictionary, getEntries } from "../dictionary.ts";

export interface MemoryNode {
  /** The name of a root, or the name of a member relative to the object that contains it. */
  name: string;
  /** The scalar value, or the target of a pointer that has no separate object. */
  value?: string;
  isPointer: boolean;
  /** The listed members of the separate object that this pointer points to. */
  members: MemoryNode[];
}

export interface Call {
  /** A function name followed by `()`, or a volatile object followed by `=`. */
  name: string;
  /** The index among the step's events of that name. */
  ordinal: number;
}

export interface CallGroup {
  /** The calls of the first repetition. */
  calls: Call[];
  repeatCount: number;
}

/** Returns the pointer inputs among `inputs` that are not members of another input, with the objects they point to. */
export function buildPointerForest(inputs: Dictionary<string>, signals: Signal[]): MemoryNode[] {
  const pointerNames = new Set(
    signals.filter(({ ty }) => /\*( ?(const|volatile|restrict))*$|\(\*\)/.test(ty)).map(({ name }) => name),
  );
  const nodes = new Map<string, MemoryNode>();
  const roots: MemoryNode[] = [];
  const insertNode = (lvalue: string): MemoryNode => {
    const existingNode = nodes.get(lvalue);
    if (existingNode) return existingNode;
    const [pointer, name] = splitDereference(lvalue, pointerNames) ?? [undefined, lvalue];
    const node: MemoryNode = { name, isPointer: pointerNames.has(lvalue), members: [] };
    nodes.set(lvalue, node);
    if (pointer === undefined) roots.push(node);
    else Object.assign(insertNode(pointer), { isPointer: true }).members.push(node);
    return node;
  };
  for (const [lvalue, value] of getEntries(inputs)) if (!lvalue.includes("#")) insertNode(lvalue).value = value;
  return roots.filter(({ isPointer }) => isPointer);
}

/** Splits `lvalue` at its outermost dereference into the pointer and the member. A member array has none. */
function splitDereference(lvalue: string, pointerNames: Set<string>): [string, string] | undefined {
  if (lvalue.startsWith("*")) return [lvalue.slice(1), lvalue];
  const [, indexedPointer, element] = /^(.*)(\[[^\]]*\][\w.]*)$/.exec(lvalue) ?? [];
  // `signals` has a pointer only if some test lists its value. An indexed variable is a pointer, or decays to one.
  if (indexedPointer && element && (pointerNames.has(indexedPointer) || /^\w+$/.test(indexedPointer)))
    return [indexedPointer, element];
  const [, pointer, member] = /^(.*)->([^()]*)$/.exec(lvalue) ?? [];
  return pointer && member ? [pointer, member] : undefined;
}

/** Parses `order`, the value of the output `#order`, as in `poll() {read() delay()}*20`. */
export function parseCallOrder(order: string): CallGroup[] {
  const counts = new Map<string, number>();
  const splitNames = (text: string) => text.match(/\S.*?(?:\(\)|=)(?= |$)/g) ?? [];
  const createGroup = (names: string[], repeatCount: number): CallGroup => {
    const advanceCount = (name: string, increment: number) => counts.set(name, (counts.get(name) ?? 0) + increment);
    const calls = names.map((name) => {
      const ordinal = counts.get(name) ?? 0;
      advanceCount(name, 1);
      return { name, ordinal };
    });
    for (const name of names) advanceCount(name, repeatCount - 1);
    return { calls, repeatCount };
  };
  return [...order.matchAll(/\{([^{}]*)\}\*(\d+)|[^{}]+/g)].flatMap(([text, body, count]) =>
    body === undefined
      ? splitNames(text).map((name) => createGroup([name], 1))
      : [createGroup(splitNames(body), Number(count))],
  );
}

/** Returns the entries of `values` for `call`, keyed by parameter or lvalue. The key of the event's own value is empty. */
export function selectCallValues(values: Dictionary<string>, { name, ordinal }: Call): [string, string][] {
  return getEntries(values).flatMap(([key, value]): [string, string][] => {
    const [, stars = "", eventName = "", first, last = first, suffix] =
      /^(\**)(.*?)#\[?(\d+)(?:\.\.(\d+)\])?[.:]?(.*)$/.exec(key) ?? [];
    const isSameEvent =
      (eventName === name || stars + eventName === name) && Number(first) <= ordinal && ordinal <= Number(last);
    return isSameEvent && suffix !== "order" ? [[suffix ? `${stars}${suffix}` : "", value]] : [];
  });
}
