// Tests the encoding of the data that the page embeds.

import { expect, test } from "@playwright/test";
import { decodeBase85, encodeBase85 } from "../src/engine/embedding.ts";

test("base 85 round-trips every length and byte value, in printable characters other than `<`", {
  tag: "@extended",
}, () => {
  const allBytes = Uint8Array.from({ length: 1024 }, (_, index) => Math.floor(index / 4) ^ ((index % 4) * 85));
  for (const source of [allBytes, new Uint8Array(9), new Uint8Array(9).fill(255)]) {
    for (let length = 0; length <= source.length; length++) {
      const bytes = source.slice(0, length);
      const text = encodeBase85(bytes);
      expect(text).toMatch(/^[(-;=-}]*$/);
      expect(Buffer.compare(decodeBase85(text), bytes), `${length} bytes`).toBe(0);
    }
  }
});
