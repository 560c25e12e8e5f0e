import { printable } from '../core/format.js';
import { InputError } from '../core/input-error.js';
import { parsed } from './fields.js';
import { cutterFor, skipBlank } from './files/cutters.js';
import { readRange } from './files/disk.js';
import { MAX_ROW_BYTES } from './limits.js';

const HEAD_BYTES = 2 ** 20;

const ACCEPTED =
  'Accepted: a .warmtrace recording; a HAR; a log of Claude Code, Codex, Gemini CLI or pi; a claude-trace log; ' +
  "a claude-tap export; Claude Code's raw-body folder; VS Code's chat debug export; request bodies as JSON or JSON Lines.";

/** Matched against a file's first bytes, one character each. */
const KINDS: [RegExp, string][] = [
  [/^(\xef\xbb\xbf)?\s*$/, 'It is empty.'],
  [/^(\xff\xfe|\xfe\xff|\0?[{[]\0)/, 'It is saved as UTF-16: save it as UTF-8.'],
  // eslint-disable-next-line no-control-regex
  [/^(\x1f\x8b|PK\x03\x04|\x28\xb5\x2f\xfd|BZh|\xfd7zXZ)/, 'It is compressed: unpack it first.'],
  [/^SQLite format 3/, 'It is an SQLite database. For claude-tap, open what `claude-tap export` writes.'],
  [/^[^\n]*"hash_ids"\s*:/, 'It is a block-hash trace: use `warmtrace whatif FILE`.'],
  [/^(?!(\xef\xbb\xbf)?\s*[{[])/, 'It is not JSON.'],
];

function whatItIs(head: Buffer): string {
  const start = head.toString('latin1', 0, 4096);
  const known = KINDS.find(([pattern]) => pattern.test(start));
  if (known) return known[1];
  const rows: string[] = [];
  cutterFor(head).cut(head, true, (from, to) => rows.push(head.toString('utf8', from, to)));
  if (rows.some((row) => parsed(row) !== undefined)) return 'It is JSON, but of another kind.';
  if (rows.length === 0 && head.length === HEAD_BYTES) {
    return `It is JSON of another kind, or is cut off, or begins with a value over ${MAX_ROW_BYTES / 2 ** 20} MiB.`;
  }
  return parsed(head.toString('utf8', skipBlank(head, 0)))
    ? 'It holds no requests.'
    : 'Its JSON is cut off or malformed.';
}

export function notASession(path: string): InputError {
  const kind = whatItIs(readRange(path, 0, HEAD_BYTES));
  return new InputError(`${printable(path)} is not a recording, a capture or an agent's log. ${kind} ${ACCEPTED}`);
}

export function noSessionsIn(folder: string): InputError {
  return new InputError(`${printable(folder)} holds no recording, capture or agent's log. ${ACCEPTED}`);
}

const REASONS: Record<string, string> = {
  ENOENT: 'there is no such file or folder',
  ENOTDIR: 'there is no such file or folder',
  EACCES: 'permission is denied',
  EPERM: 'permission is denied',
};

/** Words a file system's error for the user. Any other is returned as it is. */
export function cannotRead(path: string, error: unknown): unknown {
  const { code, syscall } = error as NodeJS.ErrnoException;
  return code && syscall ? new InputError(`Cannot read ${printable(path)}: ${REASONS[code] ?? code}.`) : error;
}
