import { statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import * as v from 'valibot';
import { PrefixIndex } from '../core/engines/prefix-index.js';
import type { Workload, WorkloadRequest } from '../core/engines/workload.js';
import { plural } from '../core/format.js';
import { InputError } from '../core/input-error.js';

const tokens = v.pipe(v.number(), v.safeInteger(), v.minValue(0));

const rowSchema = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    timestamp: v.fallback(v.optional(v.number()), undefined),
    input_length: tokens,
    output_length: v.optional(tokens, 0),
    hash_ids: v.custom<(number | string)[]>(Array.isArray),
  }),
);
type Row = v.InferOutput<typeof rowSchema>;

/** Mooncake's first. A trace does not state its block size, but its lengths give it away. */
const BLOCK_SIZES = [512, 16, 32, 64, 128, 256, 1024, 2048, 4096];
const SNIFF_BYTES = 64 * 1024;

/** A block-hash trace in Mooncake's format: one JSON object a line, with an id for each block of the prompt. */
export async function isBlockTrace(path: string): Promise<boolean> {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
  const file = await open(path);
  try {
    const { buffer } = await file.read(Buffer.alloc(SNIFF_BYTES));
    return /^\s*\{[^{}\n]*"hash_ids"\s*:\s*\[/m.test(new TextDecoder().decode(buffer));
  } finally {
    await file.close();
  }
}

function blockSizeOf(rows: Row[], path: string): number {
  const fits = (size: number): boolean =>
    rows.every((row) => Math.abs(row.input_length / size - row.hash_ids.length) < 1);
  const size = BLOCK_SIZES.find(fits);
  if (size) return size;
  const accepted = BLOCK_SIZES.toSorted((a, b) => a - b).join(', ');
  throw new InputError(`${path}: input_length and hash_ids fit no one block size. Accepted sizes are ${accepted}.`);
}

export async function readBlockTrace(path: string): Promise<{ workload: Workload; notices: string[] }> {
  const rows: Row[] = [];
  const badLines: number[] = [];
  let lineNumber = 0;
  for await (const line of (await open(path)).readLines()) {
    lineNumber++;
    const text = line.trim();
    const row = v.safeParse(rowSchema, text);
    if (row.success) rows.push(row.output);
    else if (text) badLines.push(lineNumber);
  }
  if (rows.length === 0) throw new InputError(`${path}: no line is a JSON object with input_length and hash_ids.`);

  const blockTokens = blockSizeOf(rows, path);
  const index = new PrefixIndex<number | string>();
  const workload = rows.map((row, turn): WorkloadRequest => {
    const { base, shared } = index.add(row.hash_ids);
    return {
      base,
      sharedTokens: Math.min(shared * blockTokens, row.input_length, rows[base ?? turn]!.input_length),
      promptTokens: row.input_length,
      outputTokens: row.output_length,
      waitsWithPrevious: row.timestamp !== undefined && row.timestamp === rows[turn - 1]?.timestamp,
      label: 'request',
      turn,
    };
  });
  const skipped = `Skipped ${plural(badLines.length, 'line')} without input_length and hash_ids, from line ${badLines[0]}.`;
  return { workload, notices: badLines.length > 0 ? [skipped] : [] };
}
