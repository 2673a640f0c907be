// Just enough colour to read by. One line is judged alone, for any language that looks like C.
import type { ReactNode } from "react";

const KEYWORDS =
  "auto|bool|break|case|catch|char|class|const|constexpr|continue|def|default|defer|delete|do|" +
  "double|else|enum|extern|false|float|fn|for|func|function|goto|if|impl|inline|int|let|long|loop|" +
  "match|mut|namespace|new|nullptr|private|pub|public|range|return|short|signed|size_t|sizeof|" +
  "static|struct|switch|template|this|throw|true|try|typedef|typename|union|unsigned|using|var|" +
  "void|volatile|while";
const NUMBER = String.raw`(?<number>\b(?:0x[\da-fA-F]+|\d[\d.]*)\b)`;

export const SOURCE = new RegExp(
  String.raw`(?<comment>//.*|/\*.*?(?:\*/|$)|^\s*\*(?: .*|/|$))|(?<string>"(?:\\.|[^"\\])*"?|'\\?.')|` +
    String.raw`(?<keyword>\b(?:${KEYWORDS})\b|^\s*#\w+)|${NUMBER}`,
  "g",
);
export const ASSEMBLY = new RegExp(String.raw`(?<keyword>^\S+)|(?<comment><.*>)|${NUMBER}`, "g");

export function highlighted(text: string, language: RegExp): ReactNode[] {
  const parts: ReactNode[] = [];
  let done = 0;
  for (const { 0: token, index, groups = {} } of text.matchAll(language)) {
    const kind = Object.keys(groups).find((name) => groups[name] !== undefined);
    parts.push(
      text.slice(done, index),
      <span key={index} className={`token-${kind}`}>
        {token}
      </span>,
    );
    done = index + token.length;
  }
  return [...parts, text.slice(done)];
}
