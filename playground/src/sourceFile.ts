// The files of a workspace. Edits preserve a file's encoding, and the bytes of every line that they do not change.

import { decodeFile } from "fencepost";
import { strFromU8, strToU8 } from "fflate";

export interface SourceFile {
  path: string;
  /** The decoded contents, with their original line endings and without a byte-order mark. */
  text: string;
  /** The stored contents, if they are not `text` in UTF-8. */
  bytes?: Uint8Array;
  /** The WHATWG label with which `text` was decoded, if any. The engine then reads `text` instead of `bytes`. */
  encoding?: string;
}

const BYTE_ORDER_MARK = "\uFEFF";
const LINE_END_PATTERN = /\r\n|\r|\n/;
const AFTER_LINE_END_PATTERN = /(?<=\n|\r(?!\n))/;

/** Decodes `bytes` as the CLI does: by their byte-order mark, else from `encoding`, else as UTF-8. */
export function createSourceFile(path: string, bytes: Uint8Array, encoding?: string): SourceFile {
  const label = detectUnicodeEncoding(bytes) ? undefined : encoding;
  const text = label ? new TextDecoder(label).decode(bytes) : decodeFile(bytes);
  const encodedText = strToU8(text);
  const isUtf8 = encodedText.length === bytes.length && encodedText.every((byte, index) => byte === bytes[index]);
  return { path, text, ...(!isUtf8 && { bytes }), ...(label && { encoding: label }) };
}

export function getFileBytes(file: SourceFile): Uint8Array {
  return file.bytes ?? strToU8(file.text);
}

/** Returns whether `file` has bytes that are not valid in the encoding from which it was decoded. */
export function hasInvalidBytes(file: SourceFile): boolean {
  return file.bytes !== undefined && file.text.includes("\uFFFD");
}

/** Returns `file` with the contents `editorText`, whose line endings are LF. New lines get the file's first line ending. */
export function replaceText(file: SourceFile, editorText: string): SourceFile {
  const [oldLines, newLines] = [file.text.split(AFTER_LINE_END_PATTERN), editorText.split(AFTER_LINE_END_PATTERN)];
  const isUnchanged = (index: number) => oldLines.at(index)?.replace(LINE_END_PATTERN, "\n") === newLines.at(index);
  const commonCount = Math.min(oldLines.length, newLines.length);
  let [prefixCount, suffixCount] = [0, 0];
  while (prefixCount < commonCount && isUnchanged(prefixCount)) prefixCount++;
  while (prefixCount + suffixCount < commonCount && isUnchanged(-1 - suffixCount)) suffixCount++;
  const lineEnd =
    LINE_END_PATTERN.exec(oldLines[prefixCount] ?? "")?.[0] ?? LINE_END_PATTERN.exec(file.text)?.[0] ?? "\n";
  const insertion = newLines
    .slice(prefixCount, newLines.length - suffixCount)
    .join("")
    .replaceAll("\n", lineEnd);
  const spliceLines = (lines: string[], inserted: string) =>
    lines.toSpliced(prefixCount, oldLines.length - prefixCount - suffixCount, inserted).join("");
  const { path, bytes, encoding } = file;
  const text = spliceLines(oldLines, insertion);

  const unicodeEncoding = bytes && detectUnicodeEncoding(bytes);
  // Browsers have no encoders for legacy encodings. A byte-order mark overrides the configured encoding in the CLI.
  const needsUnicode = encoding && new TextDecoder(encoding).encoding !== "utf-8" && /[^\0-\x7f]/.test(insertion);
  if (unicodeEncoding || needsUnicode) return { path, text, bytes: encodeUnicode(text, unicodeEncoding ?? "utf-8") };
  if (!bytes) return { ...file, text };
  // Latin-1 strings serve as byte strings. A line ending has the same bytes in every ASCII-compatible encoding.
  const byteLines = strFromU8(bytes, true).split(AFTER_LINE_END_PATTERN);
  return createSourceFile(path, strToU8(spliceLines(byteLines, strFromU8(strToU8(insertion), true)), true), encoding);
}

type UnicodeEncoding = "utf-8" | "utf-16le" | "utf-16be";

/** Returns the encoding that the byte-order mark of `bytes` indicates, if they have one. */
function detectUnicodeEncoding(bytes: Uint8Array): UnicodeEncoding | undefined {
  const encodings: UnicodeEncoding[] = ["utf-8", "utf-16le", "utf-16be"];
  return encodings.find((encoding) => encodeUnicode("", encoding).every((byte, index) => byte === bytes[index]));
}

/** Returns a byte-order mark and `text` in `encoding`. */
function encodeUnicode(text: string, encoding: UnicodeEncoding): Uint8Array {
  const markedText = BYTE_ORDER_MARK + text;
  if (encoding === "utf-8") return strToU8(markedText);
  const view = new DataView(new ArrayBuffer(2 * markedText.length));
  for (let index = 0; index < markedText.length; index++)
    view.setUint16(2 * index, markedText.charCodeAt(index), encoding === "utf-16le");
  return new Uint8Array(view.buffer);
}

/** Returns the text of `contents`. Throws an error that names the line if they are neither UTF-8 nor UTF-16. */
export async function readUnicodeText(contents: Blob): Promise<string> {
  const file = createSourceFile("", new Uint8Array(await contents.arrayBuffer()));
  if (!hasInvalidBytes(file)) return file.text;
  const lineNumber = file.text.slice(0, file.text.indexOf("\uFFFD")).split(LINE_END_PATTERN).length;
  throw new Error(`line ${lineNumber} is not UTF-8 text; save the file as UTF-8`);
}
