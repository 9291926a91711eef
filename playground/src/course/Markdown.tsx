// Renders lesson Markdown as Preact elements. To prevent HTML injection, tags, links and images render as source text.

import { lexer, type MarkedToken, type Token } from "marked";
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";

export function Markdown({ text }: { text: string }) {
  return <div class="prose">{useMemo(() => renderTokens(lexer(text)), [text])}</div>;
}

function renderTokens(tokens: Token[]): ComponentChildren {
  return tokens.map((token) => renderToken(token as MarkedToken));
}

function renderToken(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "paragraph":
      return <p>{renderTokens(token.tokens)}</p>;
    case "heading":
      return <h3>{renderTokens(token.tokens)}</h3>;
    case "blockquote":
      return <blockquote>{renderTokens(token.tokens)}</blockquote>;
    case "strong":
      return <strong>{renderTokens(token.tokens)}</strong>;
    case "em":
      return <em>{renderTokens(token.tokens)}</em>;
    case "codespan":
      return <code>{token.text}</code>;
    case "code":
      return <pre>{token.text}</pre>;
    case "list": {
      const items = token.items.map((item) => <li key={item.raw}>{renderTokens(item.tokens)}</li>);
      return token.ordered ? <ol>{items}</ol> : <ul>{items}</ul>;
    }
    case "text":
      return token.tokens ? renderTokens(token.tokens) : token.text;
    case "escape":
      return token.text;
    default:
      return token.raw;
  }
}
