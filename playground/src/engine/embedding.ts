// The text form of the compressed data that the page embeds. It is base 85, which is 6% shorter than base 64: each group
// of four bytes is five digits, and a last group of N bytes is N + 1 digits. The digits are the printable ASCII
// characters from `(` to `}` without `<`, so the text can't end its `<script>` element.

const RADIX = 85;
const FIRST_CODE = "(".charCodeAt(0);
const SKIPPED_CODE = "<".charCodeAt(0);

export function encodeBase85(bytes: Uint8Array): string {
  const groupCount = Math.ceil(bytes.length / 4);
  const paddedBytes = new Uint8Array(4 * groupCount);
  paddedBytes.set(bytes);
  const words = new DataView(paddedBytes.buffer);
  const codes = new Uint8Array(5 * groupCount);
  for (let groupIndex = 0; groupIndex < groupCount; groupIndex++) {
    let word = words.getUint32(4 * groupIndex);
    for (let index = 5 * groupIndex + 4; index >= 5 * groupIndex; index--) {
      const code = FIRST_CODE + (word % RADIX);
      codes[index] = code < SKIPPED_CODE ? code : code + 1;
      word = Math.floor(word / RADIX);
    }
  }
  return new TextDecoder().decode(codes.subarray(0, bytes.length + groupCount));
}

export function decodeBase85(text: string): Uint8Array<ArrayBuffer> {
  const groupCount = Math.ceil(text.length / 5);
  // Padding with the greatest digit restores the leading bytes of a truncated group.
  const codes = new Uint8Array(5 * groupCount).fill(FIRST_CODE + RADIX);
  new TextEncoder().encodeInto(text, codes);
  const words = new DataView(new ArrayBuffer(4 * groupCount));
  const digitsByCode = Uint8Array.from({ length: 128 }, (_, code) => code - FIRST_CODE - Number(code > SKIPPED_CODE));
  for (let groupIndex = 0; groupIndex < groupCount; groupIndex++) {
    let word = 0;
    for (let index = 5 * groupIndex; index < 5 * groupIndex + 5; index++)
      word = (Math.imul(word, RADIX) + (digitsByCode[codes[index] as number] as number)) | 0;
    words.setInt32(4 * groupIndex, word);
  }
  return new Uint8Array(words.buffer, 0, text.length - groupCount);
}

/** Returns a response whose body is the data that `text` has as gzip in base 85. */
export function decompressText(text: string): Response {
  return new Response(new Response(decodeBase85(text)).body?.pipeThrough(new DecompressionStream("gzip")));
}
