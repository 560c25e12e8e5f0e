import { escapeRegExp } from '../escape-regexp.js';
import { CONVINCING, hitsOf, type Clue } from './clue.js';

const anyOf = (names: readonly string[]): string => `(?:${names.map(escapeRegExp).join('|')})`;

/** Ways to put a list in an order that differs between calls. */
const UNSTABLE_ORDER =
  /\b(?:shuffle\w*|random|sample|reversed?|toReversed|sort(?:ed)?|toSorted|rotate|set|readdir\w*|listdir|glob|as_completed)\(/g;

/** `named` are the tools that moved, came or went; `all` are the tools of both requests. */
export function toolClue(named: readonly string[], all: readonly string[], reordered: boolean): Clue {
  const name = anyOf(named);
  const anyTool = new RegExp(String.raw`\b${anyOf(all)}\b`, 'g');
  const definition = new RegExp(
    String.raw`(?<=\bname["']?\s*[:=]\s*["'\`]|\b(?:def|function|fn|func) |[tT]ool\(\s*["'\`])${name}\b|\b${name}(?=["']?\s*[:=]\s*\w*[tT]ool\w*\()`,
    'g',
  );
  const quoted = new RegExp(String.raw`(?<=["'\`])${name}(?=["'\`])`, 'g');
  const listing = new RegExp(String.raw`tools\b.{0,80}?\b${name}\b.{1,40}?\b${name}\b`, 'gi');
  const servers = named.flatMap((tool) => /^mcp__(.+?)__/.exec(tool)?.[1] ?? []);
  const server = new RegExp(String.raw`(?<=["'.])${anyOf(servers)}(?=["']\s*:|\])`, 'g');

  return (source, isCallSite) => {
    if (servers.length > 0 && /mcp_?servers/i.test(source)) {
      const hits = hitsOf(source, server, 2 * CONVINCING, 'configures the MCP server');
      if (hits.length > 0) return hits;
    }
    if (!/tool/i.test(source)) return [];
    const share = new Set(source.match(anyTool)).size / all.length;
    if (share === 0 && !isCallSite) return [];
    const hits = [
      ...hitsOf(source, definition, CONVINCING * (0.5 + share), 'defines the tool').slice(0, 1),
      ...hitsOf(source, quoted, CONVINCING * share * 0.7, 'names the tool').slice(0, 1),
    ];
    if (!reordered) return hits;
    const ordering = hitsOf(source, UNSTABLE_ORDER, CONVINCING * (1 + 2 * share), 'puts the tools in order');
    const lineAround = (offset: number): string =>
      source.slice(source.lastIndexOf('\n', offset) + 1, offset + 200).split('\n', 1)[0]!;
    return [
      ...hits,
      ...hitsOf(source, listing, CONVINCING * (1 + share), 'lists the tools'),
      ...ordering.filter((hit) => /tool/i.test(lineAround(hit.start))),
    ];
  };
}

/** Lines that set a request field, better with the value that it took. */
export function fieldClue(field: string, value: string | null): Clue {
  const spellings = anyOf([field, field.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase())]);
  const setting = new RegExp(String.raw`\b${spellings}(?=["']?\]?\s*[:=])`, 'g');
  const literal = value ? new RegExp(String.raw`(?<=["'\`])${escapeRegExp(value)}(?=["'\`])`, 'g') : null;
  return (source, isCallSite) => {
    const settings = hitsOf(source, setting, CONVINCING * 0.7, `sets ${field}`);
    const values =
      literal && settings.length > 0 ? hitsOf(source, literal, CONVINCING * 1.5, 'holds the new value') : [];
    // `model` is too common a word to count anywhere else.
    return values.length > 0 || (field === 'model' && !isCallSite) ? values : settings;
  };
}
