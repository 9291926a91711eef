// Share links. The URL fragment is `#v2=CHECKSUM.PAYLOAD`, or `#v1=PAYLOAD` in older links. The payload is the workspace
// as deflated, base64url-encoded JSON. Browsers do not send fragments to servers.

import { deflateSync, inflateSync, strFromU8, strToU8 } from "fflate";
import * as v from "valibot";
import { computeChecksum } from "../checksum.ts";
import { decodeBase64, encodeBase64 } from "./base64.ts";
import { showError } from "./notice.ts";
import { openWorkspace, type Workspace, type WorkspaceDraft } from "./workspace.ts";

const VERSION = "2";
const UNCHECKED_VERSION = "1";
const MAX_JSON_BYTES = 1 << 20;
const CORRUPTION_MESSAGE = "its payload is corrupt or truncated";

const StringListSchema = v.array(v.string());
/** `bytes` is in base64. */
const FileSchema = v.object({
  path: v.string(),
  text: v.string(),
  bytes: v.optional(v.string()),
  encoding: v.optional(v.string()),
});
const SharedWorkspaceSchema = v.object({
  name: v.string(),
  files: v.pipe(v.array(FileSchema), v.nonEmpty()),
  unitPath: v.string(),
  linked: v.boolean(),
  include: StringListSchema,
  defines: StringListSchema,
  setAside: StringListSchema,
  measuresCTests: v.optional(v.boolean(), false),
  gates: v.optional(StringListSchema, []),
  build: v.looseObject({}),
  options: v.looseObject({}),
});

/** Returns a share link for `workspace`, or undefined if its JSON exceeds `MAX_JSON_BYTES`. */
export function createShareLink(workspace: Workspace): string | undefined {
  const files = workspace.files.map((file) => ({ ...file, bytes: file.bytes && encodeBase64(file.bytes) }));
  const json = strToU8(JSON.stringify(v.parse(SharedWorkspaceSchema, { ...workspace, files })));
  if (json.length > MAX_JSON_BYTES) return undefined;
  const payload = encodeBase64(deflateSync(json, { level: 9 }))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");
  return `${location.href.split("#")[0]}#v${VERSION}=${computeChecksum(payload)}.${payload}`;
}

/** Opens the share link in `location.hash`, if any, and clears the hash so that a reload preserves later edits. */
export function openShareLink(): void {
  const { hash } = location;
  if (!hash) return;
  history.replaceState(null, "", location.href.split("#")[0]);
  try {
    openWorkspace(decodePayload(extractPayload(hash)));
  } catch (error) {
    showError("The link cannot be opened", error);
  }
}

/** Returns the payload of the URL fragment `hash`. Throws if its prefix, version or checksum is invalid. */
function extractPayload(hash: string): string {
  const [, version, value] = /^#v(\d+)=(.*)$/.exec(hash) ?? [];
  if (value === undefined)
    throw new Error(`expected “#v${VERSION}=” after the page's address; the link was cut or escaped`);
  if (version === UNCHECKED_VERSION) return value;
  if (version !== VERSION) throw new Error(`unsupported format version ${version}, expected at most ${VERSION}`);
  const payload = value.slice(value.indexOf(".") + 1);
  if (value !== `${computeChecksum(payload)}.${payload}`) throw new Error(CORRUPTION_MESSAGE);
  return payload;
}

function decodePayload(payload: string): WorkspaceDraft {
  try {
    const compressed = decodeBase64(payload.replaceAll("-", "+").replaceAll("_", "/"));
    // The fixed-size buffer truncates output above `MAX_JSON_BYTES`, and the truncated JSON fails to parse.
    const json = inflateSync(compressed, { out: new Uint8Array(MAX_JSON_BYTES) });
    const shared = v.parse(SharedWorkspaceSchema, JSON.parse(strFromU8(json)));
    const files = shared.files.map(({ bytes, ...file }) => (bytes ? { ...file, bytes: decodeBase64(bytes) } : file));
    return { ...shared, files };
  } catch {
    throw new Error(CORRUPTION_MESSAGE);
  }
}
