// Renders an engine error or warning with its source location and excerpt.

import type { Message } from "fencepost";
import type { ComponentChildren } from "preact";
import { EngineText, LineLink } from "./Verdict.tsx";

interface Props {
  title: string;
  message: Message;
  isWarning?: boolean;
  children?: ComponentChildren;
}

export function Diagnostic({ title, message: { text, location, excerpt }, isWarning, children }: Props) {
  const prefix = [...(excerpt ?? "")].slice(0, (location?.column ?? 1) - 1).join("");
  return (
    <div class={`diagnostic ${isWarning ? "unknown" : "missed"}`} role={isWarning ? undefined : "alert"}>
      <p>
        <strong>{title}</strong> {location && <LineLink location={location} withFile />}
      </p>
      <p>
        <EngineText text={text} />
      </p>
      {excerpt && !isWarning && (
        <pre>
          {prefix.trimStart()}
          <mark>{excerpt.slice(prefix.length) || " "}</mark>
        </pre>
      )}
      {children}
    </div>
  );
}
