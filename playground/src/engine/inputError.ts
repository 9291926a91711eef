// Distinguishes the engine's errors for invalid input from its crashes.

import type { InputError, Message } from "fencepost";

/** Returns the message of `error` if that is an `InputError`. Otherwise the engine has crashed. */
export function getInputErrorDetail(error: unknown): Message | undefined {
  return error instanceof Error && error.name === "InputError" ? (error as InputError).detail : undefined;
}

/** Returns the result of `call` as `value`, or the message of its `InputError` as `error`. Rethrows other errors. */
export function catchInputError<Value>(call: () => Value): { value?: Value; error?: Message } {
  try {
    return { value: call() };
  } catch (error) {
    const detail = getInputErrorDetail(error);
    if (!detail) throw error;
    return { error: detail };
  }
}
