import { printable, shorten } from '../core/format.js';

/**
 * Captured text for a label or a notification. The editor makes an icon of `$(name)` and a link, even to a command,
 * of `[text](target)`; a word joiner in front of the bracket keeps both as they read.
 */
export function inert(text: string, length = 500): string {
  return printable(shorten(text.replace(/[\t\r\n]+/g, ' '), length)).replace(/(?<=[$\]])\(/g, '\u2060(');
}
