// A prompt to convert non-UTF-8 files, equivalent to the CLI's `--encoding`. Shown while such a file is open.

import { Select } from "../components/controls.tsx";
import { hasInvalidBytes } from "../sourceFile.ts";
import { convertFiles, workspace } from "../state/workspace.ts";

const PROMPT = "Convert from…";
const ENCODINGS = ["windows-1252", "windows-1250", "windows-1251", "shift_jis", "euc-jp", "gbk", "big5", "euc-kr"];

export function EncodingBar() {
  const { files, openPath } = workspace.value;
  if (!files.some((file) => file.path === openPath && hasInvalidBytes(file))) return null;
  return (
    <div class="diagnostic unknown">
      <p>This file is not UTF-8. Unless you convert it, an edited line loses the characters shown as “{"\uFFFD"}”.</p>
      <Select label="Encoding" options={[PROMPT, ...ENCODINGS]} value={PROMPT} onChange={convertFiles} />
    </div>
  );
}
