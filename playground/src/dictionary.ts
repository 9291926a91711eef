// Accessors for dictionaries keyed by C identifiers, which can collide with `Object.prototype` members such as
// `constructor` and `toString`.

export type Dictionary<Value> = Record<string, Value>;

export function getOwnValue<Value>(record: Dictionary<Value> | null | undefined, key: string): Value | undefined {
  return record && Object.hasOwn(record, key) ? record[key] : undefined;
}

/** Returns a copy of `record` with `key` set to `value`, or without `key` if `value` is undefined. */
export function copyWithEntry<Value>(
  record: Dictionary<Value> | null | undefined,
  key: string,
  value?: Value,
): Dictionary<Value> {
  if (value !== undefined) return { ...record, [key]: value };
  const copy = { ...record };
  delete copy[key];
  return copy;
}

export function getEntries<Value>(record: Dictionary<Value> | null | undefined): [string, Value][] {
  return Object.entries(record ?? {});
}
