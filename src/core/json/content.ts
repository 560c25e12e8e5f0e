import type { JsonNode } from './tree.js';

/**
 * What of a block's JSON reaches the model. The provider renders a block's wrapper itself, so there key order,
 * markers and empty members are only spelling. Schemas and tool inputs are rendered as written.
 */
export interface Spelling {
  /** Wrapper keys that are not content. */
  ignored: ReadonlySet<string>;
  /** Inside a schema or a tool's input. */
  verbatim: boolean;
}

export interface Member {
  key: string;
  keyStart: number;
  node: JsonNode;
  spelling: Spelling;
}

const VERBATIM_KEYS = new Set([
  'input_schema',
  'inputSchema',
  'parameters',
  'parametersJsonSchema',
  'schema',
  'input',
  'args',
  'arguments',
  'response',
  'json',
]);
const VERBATIM: Spelling = { ignored: new Set(), verbatim: true };
const TEXT_TYPES = new Set([undefined, 'text', 'input_text', 'output_text']);

export function spellingWithout(...keys: string[]): Spelling {
  return { ignored: new Set(['cache_control', 'prompt_cache_breakpoint', ...keys]), verbatim: false };
}

function isEmpty(node: JsonNode): boolean {
  if (node.kind === 'array') return node.children.length === 0;
  return node.kind === 'literal' && (node.isNull || node.raw === 'false');
}

/** An object's content, in the order sent. */
export function membersOf(node: JsonNode, spelling: Spelling): Member[] {
  const members: Member[] = [];
  node.keys.forEach((key, index) => {
    const child = node.children[index]!;
    if (!spelling.verbatim && (spelling.ignored.has(key) || isEmpty(child))) return;
    const inner = VERBATIM_KEYS.has(key) ? VERBATIM : spelling;
    members.push({ key, keyStart: node.keyStarts[index]!, node: child, spelling: inner });
  });
  return members;
}

/** A text block, or a list of just one, is another spelling of its string. `path` leads to that string. */
export function unwrap(node: JsonNode, spelling: Spelling): { node: JsonNode; path: string } {
  const block = node.items.length === 1 ? node.items[0]! : node;
  const text = spelling.verbatim ? undefined : block.get('text');
  const plain =
    text?.kind === 'string' &&
    TEXT_TYPES.has(block.get('type')?.text) &&
    membersOf(block, spelling).every(({ key }) => key === 'text' || key === 'type');
  return plain ? { node: text, path: block === node ? '.text' : '[0].text' } : { node, path: '' };
}

/** An escape that `JSON.stringify` would spell otherwise, or something that JSON does not allow. */
// eslint-disable-next-line no-control-regex
const UNUSUAL = /\\[^"\\nrt]|[\0-\x1f]/;

/** The bytes of a string as `JSON.stringify` spells it. Most are sent so, which spares decoding them. */
function canonicalString(node: JsonNode): string {
  const bytes = node.source.toString('latin1', node.start, node.end);
  return UNUSUAL.test(bytes) ? Buffer.from(JSON.stringify(node.text)).toString('latin1') : bytes;
}

/** Equal for values that render the same. With `anyOrder`, also for those that differ only in key order. */
export function canonical(value: JsonNode, spelling: Spelling, anyOrder = false): string {
  const { node } = unwrap(value, spelling);
  if (node.kind === 'string') return canonicalString(node);
  if (node.kind === 'array') return `[${node.children.map((item) => canonical(item, spelling, anyOrder)).join()}]`;
  if (node.kind !== 'object') return node.raw;
  const members = membersOf(node, spelling);
  if (anyOrder || !spelling.verbatim) members.sort((a, b) => (a.key < b.key ? -1 : 1));
  return `{${members.map((one) => `${one.key}:${canonical(one.node, one.spelling, anyOrder)}`).join()}}`;
}

/** For reading and diffing: text as it is, the rest as indented JSON whose strings keep their line breaks. */
export function readable(value: JsonNode, spelling: Spelling, indent = ''): string {
  const { node } = unwrap(value, spelling);
  if (node.kind === 'string') return indent === '' ? node.text! : `"${node.text}"`;
  if (node.kind !== 'array' && node.kind !== 'object') return node.raw;
  const inner = `${indent}  `;
  const lines =
    node.kind === 'array'
      ? node.children.map((item) => readable(item, spelling, inner))
      : membersOf(node, spelling).map((one) => `"${one.key}": ${readable(one.node, one.spelling, inner)}`);
  const [open, close] = node.kind === 'array' ? '[]' : '{}';
  return lines.length === 0 ? `${open}${close}` : `${open}\n${inner}${lines.join(`,\n${inner}`)}\n${indent}${close}`;
}
