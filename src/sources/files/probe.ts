import { isFields, type Fields } from '../fields.js';
import type { Format, Summary } from '../format.js';
import { FORMATS } from '../formats.js';
import { MAX_ROW_BYTES } from '../limits.js';
import { cutterFor, LineCutter, ValueCutter, type Cutter } from './cutters.js';
import { readRange } from './disk.js';
import { parseRow } from './row.js';

/** What the start of a file shows it to be. */
export interface Probe {
  path: string;
  format: Format;
  summary: Summary;
  /** It holds one row and no more. */
  single: boolean;
}

const FIRST_LOOK = 2 ** 14;
const LONG_LOOK = 2 ** 18;
/** Worth reading a very long first row for. */
const HINT = /"(model|messages|contents|input|tools|system\w*|request|resourceSpans|sessionId)"\s*:/;

function rowsIn(bytes: Buffer, cutter: Cutter, whole: boolean): Fields[] {
  const rows: unknown[] = [];
  cutter.cut(bytes, whole, (start, end, member) => rows.push(parseRow(bytes.subarray(start, end), member)));
  return rows.filter(isFields);
}

function recognise(head: Buffer, whole: boolean): { format?: Format; rows: Fields[] } {
  const rows = rowsIn(head, cutterFor(head), whole);
  for (const format of FORMATS) {
    const document = format.rowsAt && new ValueCutter(format.rowsAt);
    // Only the first value can be the document, and in JSON Lines that is the first line.
    const own = !document ? rows : rows.length > 1 ? [] : rowsIn(head, document, whole);
    if (document && !document.reached) continue;
    if (!format.recognises || own.some(format.recognises)) return { format, rows: own };
  }
  return { rows };
}

/** Detects a format by content, reading no more than its first rows. Null for a file of another kind. */
export function probeFile(path: string): Probe | null {
  for (let size = FIRST_LOOK; ; size = Math.min(4 * size, MAX_ROW_BYTES)) {
    const head = readRange(path, 0, size);
    const whole = head.length < size;
    const { format, rows } = recognise(head, whole);
    if (format) {
      const probe = { path, format, summary: {}, single: whole && rows.length === 1 };
      for (const row of rows) format.summarise?.(probe.summary, row, path);
      return probe;
    }
    const promising = size < LONG_LOOK || (rows.length < 3 && HINT.test(head.toString('latin1', 0, LONG_LOOK)));
    if (whole || !promising || head.includes(0) || size === MAX_ROW_BYTES) return null;
  }
}

/** After a rewrite, which may have left the file empty for now. */
export function probeAgain(before: Probe): Probe {
  return probeFile(before.path) ?? { ...before, summary: {} };
}

/** Adds what a longer look at both ends of a log shows: its first prompt, and a name that it was given later. */
export function probeTitle({ path, format, summary }: Probe, size: number): void {
  const note = (bytes: Buffer, cutter: Cutter): void => {
    for (const row of rowsIn(bytes, cutter, false)) format.summarise?.(summary, row, path);
  };
  if (!summary.title || !summary.workspace) {
    const head = readRange(path, 0, LONG_LOOK);
    note(head, cutterFor(head, format.rowsAt));
  }
  if (size > FIRST_LOOK && !format.rowsAt) note(readRange(path, size - FIRST_LOOK, FIRST_LOOK), new LineCutter());
}
