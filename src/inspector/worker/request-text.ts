import { MAX_JSON_DEPTH } from '../../core/limits.js';

/** A string, an empty container, punctuation, or white space between them. The lazy match needs no stack. */
const TOKEN = /".*?(?:(?<!\\)(?:\\\\)*"|$)|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/gs;

/** Lays JSON out without parsing it, which would reorder integer keys and respell escapes: the very differences sought. */
export function indentJson(json: string): string {
  let depth = 0;
  const newLine = (): string => `\n${'  '.repeat(Math.min(Math.max(depth, 0), MAX_JSON_DEPTH))}`;
  return json.replace(TOKEN, (token) => {
    if (token === '{' || token === '[') return (depth++, token + newLine());
    if (token === '}' || token === ']') return (depth--, newLine() + token);
    if (token === ',') return `,${newLine()}`;
    return token === ':' ? ': ' : token.trim();
  });
}
