import { commonLength, commonLengthBefore } from '../bytes/compare.js';
import type { JsonNode } from './tree.js';

/** Part of a string, and the offset in its source where that part is spelled. */
export interface Excerpt {
  text: string;
  start: number;
}

/** Bytes kept on each side of a difference: enough for a few hundred characters, however they are escaped. */
const CONTEXT_BYTES = 1536;
/** A space is never part of an escape or of a longer character, so a string can be cut at one. */
const SPACE = 0x20;

/** Two strings without most of what they both begin and end with, so that a small edit of a long one decodes little. */
export function excerptsOf(base: JsonNode, next: JsonNode): [Excerpt, Excerpt] {
  const [was, is] = [base, next].map(({ source, start, end }) => source.subarray(start + 1, end - 1)) as [
    Buffer,
    Buffer,
  ];
  const prefix = commonLength(was, 0, is, 0);
  const suffix = commonLengthBefore(was, was.length, is, is.length, Math.min(was.length, is.length) - prefix);
  const head = prefix > CONTEXT_BYTES ? Math.max(0, is.lastIndexOf(SPACE, prefix - CONTEXT_BYTES)) : 0;
  const cut = suffix > CONTEXT_BYTES ? is.indexOf(SPACE, is.length - suffix + CONTEXT_BYTES) : -1;
  const tail = cut < 0 ? 0 : is.length - cut;
  const excerpt = (bytes: Buffer, { start }: JsonNode): Excerpt => ({
    text: JSON.parse(`"${bytes.toString('utf8', head, bytes.length - tail)}"`) as string,
    start: start + 1 + head,
  });
  return [excerpt(was, base), excerpt(is, next)];
}
