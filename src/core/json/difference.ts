import { commonLength } from '../bytes/compare.js';
import { membersOf, unwrap, type Spelling } from './content.js';
import { excerptsOf, type Excerpt } from './excerpt.js';
import type { JsonNode } from './tree.js';

export interface Difference {
  /** From the compared value down, as in `.content[0].text`. */
  path: string;
  /** First differing byte in each node's source. */
  baseOffset: number;
  offset: number;
  /** The two keys, where an object has other keys here or has them in another order. */
  keys?: { before: string | undefined; after: string | undefined };
}

export function commonPrefixLength(a: string, b: string): number {
  const most = Math.min(a.length, b.length);
  let length = 0;
  while (length + 256 <= most && a.slice(length, length + 256) === b.slice(length, length + 256)) length += 256;
  while (length < most && a.charCodeAt(length) === b.charCodeAt(length)) length++;
  return length;
}

/** The bytes of the character that is spelled at `at`. */
function widthAt(source: Buffer, at: number): number {
  const byte = source[at]!;
  if (byte === 0x5c) return source[at + 1] === 0x75 ? 6 : 2;
  return byte < 0xc0 ? 1 : byte < 0xe0 ? 2 : byte < 0xf0 ? 3 : 4;
}

/** Where an excerpt's nth UTF-16 unit is spelled, whatever escapes come before it. */
function byteOfCharacter({ source }: JsonNode, { start }: Excerpt, index: number): number {
  let at = start;
  for (let units = 0; units < index; units++) {
    if (source[at]! >= 0xf0 && ++units === index) break;
    at += widthAt(source, at);
  }
  return at;
}

/** The share of a string's text that is spelled in front of a byte. */
export function shareBefore({ source, start, end }: JsonNode, offset: number): number {
  let [before, units] = [0, 0];
  for (let at = start + 1; at < end - 1; at += widthAt(source, at)) {
    units += source[at]! >= 0xf0 ? 2 : 1;
    if (at < offset) before = units;
  }
  return units && before / units;
}

/** Two spellings that begin at these offsets may still agree for some bytes, as `é` and `è` do. */
function from(base: JsonNode, baseOffset: number, next: JsonNode, offset: number): Difference {
  const same = commonLength(base.source.subarray(0, base.end), baseOffset, next.source.subarray(0, next.end), offset);
  return { path: '', baseOffset: baseOffset + same, offset: offset + same };
}

const beneath = (path: string, inner: Difference): Difference => ({ ...inner, path: path + inner.path });

function inArrays(base: JsonNode, next: JsonNode, spelling: Spelling): Difference | null {
  const shared = Math.min(base.children.length, next.children.length);
  for (let index = 0; index < shared; index++) {
    const inner = firstDifference(base.children[index]!, next.children[index]!, spelling);
    if (inner) return beneath(`[${index}]`, inner);
  }
  if (base.children.length === next.children.length) return null;
  const after = (node: JsonNode): number => node.children[shared - 1]?.end ?? node.start + 1;
  return { path: `[${shared}]`, baseOffset: after(base), offset: after(next) };
}

function inObjects(base: JsonNode, next: JsonNode, spelling: Spelling): Difference | null {
  const baseMembers = membersOf(base, spelling);
  const members = membersOf(next, spelling);
  if (!spelling.verbatim) {
    const order = new Map(members.map(({ key }, index) => [key, index]));
    baseMembers.sort((a, b) => (order.get(a.key) ?? order.size) - (order.get(b.key) ?? order.size));
  }
  for (let index = 0; index < Math.max(members.length, baseMembers.length); index++) {
    const [before, after] = [baseMembers[index], members[index]];
    if (!before || !after || before.key !== after.key) {
      const place = from(base, before?.keyStart ?? base.end - 1, next, after?.keyStart ?? next.end - 1);
      return { ...place, keys: { before: before?.key, after: after?.key } };
    }
    const inner = firstDifference(before.node, after.node, after.spelling);
    if (inner) return beneath(`.${after.key}`, inner);
  }
  return null;
}

/** The first place where two values differ in content, not merely in spelling. */
export function firstDifference(baseValue: JsonNode, nextValue: JsonNode, spelling: Spelling): Difference | null {
  const base = unwrap(baseValue, spelling).node;
  const { node: next, path } = unwrap(nextValue, spelling);
  if (base.kind === 'array' && next.kind === 'array') return inArrays(base, next, spelling);
  if (base.kind === 'object' && next.kind === 'object') return inObjects(base, next, spelling);
  if (base.kind !== 'string' || next.kind !== 'string') {
    return base.raw === next.raw ? null : beneath(path, from(base, base.start, next, next.start));
  }
  const [was, is] = excerptsOf(base, next);
  if (was.text === is.text) return null;
  const index = commonPrefixLength(was.text, is.text);
  return beneath(path, from(base, byteOfCharacter(base, was, index), next, byteOfCharacter(next, is, index)));
}
