import { printable, shorten } from '../core/format.js';

const OPENING = /(?<=[$\]])\u2060?\(/g;

/**
 * Captured text for a label or a notification. The editor makes an icon of `$(name)` and a link, even to a command,
 * of `[text](target)`; a word joiner in front of the bracket keeps both as they read. It may be applied twice.
 */
export function inert(text: string, length = 500): string {
  const line = text.replace(OPENING, '(').replace(/[\t\r\n]+/g, ' ');
  return printable(shorten(line, length)).replace(OPENING, '\u2060(');
}
