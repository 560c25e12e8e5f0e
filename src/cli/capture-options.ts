import { Option } from 'commander';
import { printable } from '../core/format.js';

export function dirOption(): Option {
  return new Option('--dir <folder>', 'the recordings folder (default: WARMTRACE_DIR, else your user data folder)');
}

/** On standard error, so that a captured command keeps standard output to itself. */
export function tell(notice: string): void {
  console.error(`warmtrace: ${printable(notice)}`);
}
