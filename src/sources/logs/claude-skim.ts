// Most of a transcript's rows can be placed from a few of their bytes. A row in any other layout is parsed instead.
import { time } from '../fields.js';
import type { Row } from '../files/row.js';

export interface Skimmed {
  /** `words` is a reply's text or thinking, and `block` any other of its rows. */
  kind: 'input' | 'words' | 'block' | 'part' | 'ignored';
  replyId?: string;
}

const HEAD_BYTES = 512;
/** Members that hold no object, so that what follows them is the row's own. */
const PLAIN = String.raw`(?:"(?!type"|isSidechain":true)\w+":(?:"[^"]*"|[\w.]+),)*`;
const AFTER_PLAIN = [
  String.raw`(?:"type":"assistant",)?"message":\{(?:"model":"[^"]*",)?"id":"([^"]+)",[^[{]*?"role":"assistant",[^[{]*?"content":\[(\{"type":"t(?:ext|hinking)")?`,
  String.raw`"type":"([\w-]+)"`,
  String.raw`"(attachment)":\{`,
].join('|');
const IN_SESSION = new RegExp(`^\\{${PLAIN}(?:${AFTER_PLAIN})`);
const IN_THREAD = new RegExp(IN_SESSION.source.replace('|isSidechain":true', ''));

const IGNORED = [
  'attachment',
  'progress',
  'queue-operation',
  'file-history-snapshot',
  'last-prompt',
  'api-request-route',
];
const KINDS = new Map<string | undefined, Skimmed>([
  ['user', { kind: 'input' }],
  ['api-request-shape', { kind: 'part' }],
  ['api-request-blob', { kind: 'part' }],
  ...IGNORED.map((type): [string, Skimmed] => [type, { kind: 'ignored' }]),
]);

/** In a session's own file, a sub-agent's row is left to be parsed, since its thread must be traced. */
export function skim(row: Row, inThread: boolean): Skimmed | undefined {
  const match = row.whole ? (inThread ? IN_THREAD : IN_SESSION).exec(row.peek(0, HEAD_BYTES)) : null;
  if (!match) return undefined;
  return match[1] ? { kind: match[2] ? 'words' : 'block', replyId: match[1] } : KINDS.get(match[3] ?? match[4]);
}

const DATE_END = Buffer.from('Z"');
const DATED = /^"uuid":"[^"]{36}","timestamp":"([^"]{24})$/;
const DATED_BYTES = '"uuid":"","timestamp":"'.length + 36 + 24;

/** The row's own date follows its `uuid`, and comes before any in a tool's result. */
export function timeOf(row: Row): number {
  const bytes = row.bytes();
  for (let at = bytes.indexOf(DATE_END, DATED_BYTES); at >= 0; at = bytes.indexOf(DATE_END, at + 1)) {
    const match = DATED.exec(bytes.toString('latin1', at + 1 - DATED_BYTES, at + 1));
    if (match) return Date.parse(match[1]!);
  }
  return time(row.parse().timestamp);
}
