import { MAX_JSON_DEPTH } from '../../core/limits.js';

/** A string, an empty container, punctuation, or white space between them. The lazy match needs no stack. */
const TOKEN = /".*?(?:(?<!\\)(?:\\\\)*"|$)|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/gs;

/**
 * Lays JSON out without parsing it, which would reorder integer keys and respell escapes: the very differences sought.
 * A string goes on to a new line after each `\n`, so that a diff shows the line that changed and not the whole prompt.
 */
export function indentJson(json: string): string {
  let depth = 0;
  const newLine = (): string => `\n${'  '.repeat(Math.min(Math.max(depth, 0), MAX_JSON_DEPTH))}`;
  return json.replace(TOKEN, (token) => {
    if (token === '{' || token === '[') return (depth++, token + newLine());
    if (token === '}' || token === ']') return (depth--, newLine() + token);
    if (token === ',') return `,${newLine()}`;
    if (token.startsWith('"')) return token.replace(/\\./g, (escape) => (escape === '\\n' ? '\\n\n' : escape));
    return token === ':' ? ': ' : token.trim();
  });
}
