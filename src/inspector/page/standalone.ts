import { setImmediate as breathe } from 'node:timers/promises';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { Session } from '../../core/analysis/session.js';
import type { Body, Piece } from '../../core/bytes/body.js';
import { DeltaEncoder } from '../../core/bytes/delta.js';
import type { Source } from '../../sources/source.js';
import { fixPrompt } from '../fix-prompt.js';
import type { BlockRow, Snapshot, StoredFile } from '../protocol.js';
import { readPageBundle } from './bundle.js';
import { blocksOf, detailsOf } from './details.js';
import { htmlShell } from './html.js';
import { findingRowOf, rowOf, summaryOf } from './rows.js';

/** More than the live page starts with, since an export cannot unfold a diff. */
const CONTEXT_LINES = 3;

/** Collects files as what each adds to an earlier one. */
class FileStore {
  readonly files: StoredFile[] = [];
  readonly pool: Buffer[] = [];
  #poolLength = 0;
  readonly #bodies = new Map<Body, number>();
  readonly #encoder = new DeltaEncoder<number>();

  addBody(body: Body): number {
    const missing: Body[] = [];
    for (let link: Body | null = body; link && !this.#bodies.has(link); link = link.base) missing.push(link);
    for (const link of missing.reverse()) {
      this.#bodies.set(link, this.#add(link.base && this.#bodies.get(link.base)!, link.pieces));
    }
    return this.#bodies.get(body)!;
  }

  addText(text: string): number {
    return this.#encoder.encode(Buffer.from(text), (base, pieces) => this.#add(base, pieces));
  }

  #add(base: number | null, pieces: readonly Piece[]): number {
    const stored = pieces.map((piece): StoredFile['pieces'][number] => {
      if ('from' in piece) return [1, piece.from, piece.length];
      this.pool.push(piece);
      return [0, (this.#poolLength += piece.length) - piece.length, piece.length];
    });
    return this.files.push({ base, length: pieces.reduce((sum, { length }) => sum + length, 0), pieces: stored }) - 1;
  }
}

function withRelativeRanges(blocks: BlockRow[]): BlockRow[] {
  let cursor = 0;
  for (const block of blocks) {
    if (!block.range) continue;
    const { start, end } = block.range;
    block.range = { start: start - cursor, end: end - start };
    cursor = end;
  }
  return blocks;
}

/** The inspector and one session in a single file that needs no network. Nothing is masked here. */
export async function standaloneHtml(
  session: Session,
  about: Pick<Source, 'title' | 'format' | 'simulated' | 'notices'>,
): Promise<string> {
  const store = new FileStore();
  const turns: Snapshot['turns'] = [];
  for (const turn of session.turns) {
    turns.push({
      details: detailsOf(session, turn, null, CONTEXT_LINES),
      body: turn.body && store.addBody(turn.body),
      blocks: store.addText(JSON.stringify(withRelativeRanges(blocksOf(session, turn)))),
    });
    await breathe();
  }
  const { title, format, simulated, notices } = about;
  const findings = session.findings();
  const snapshot: Snapshot = {
    update: {
      from: 0,
      rows: session.turns.map(rowOf),
      more: false,
      threads: session.threads.map(({ index, name, kind }) => ({ index, name, kind })),
      summary: summaryOf({ path: '', title, format, simulated, notices }, session, { state: 'following' }, null),
    },
    findings: findings.map(findingRowOf),
    fixPrompts: findings.map((finding) => [finding.key, fixPrompt(session, finding)]),
    turns,
    files: store.files,
  };
  const packed = await promisify(gzip)(Buffer.concat([Buffer.from(`${JSON.stringify(snapshot)}\n`), ...store.pool]));
  const { script, style } = await readPageBundle();
  // As base64, no prompt can close its tag. esbuild has already escaped any closing tag in the bundle.
  return htmlShell(`${title} – Warmtrace`, (nonce) =>
    [
      `<style nonce="${nonce}">${style}</style>`,
      `<script id="snapshot" type="application/octet-stream">${packed.toString('base64')}</script>`,
      `<script nonce="${nonce}">${script}</script>`,
    ].join('\n'),
  );
}
