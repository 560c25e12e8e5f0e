import { plural, printable } from '../core/format.js';
import type { DiffLine } from './protocol.js';

const SIGNS = { same: ' ', removed: '-', added: '+' };

/** A folded diff as lines that are safe to print. */
export function diffText(diff: readonly DiffLine[]): string[] {
  return diff.map((line) =>
    'parts' in line
      ? `${SIGNS[line.kind]} ${printable(line.parts.map(([text]) => text).join(''))}`
      : `  ⋯ ${plural(line.lines, line.kind === 'fold' ? 'identical line' : 'more changed line')}`,
  );
}
