/** Answers the page from the snapshot inside an exported file. */
import type { BlockRow, HostCalls, PageCalls, Remote, Snapshot, StoredFile } from '../../src/inspector/protocol.js';
import { fromBase64, toBase64 } from './base64.js';

interface Unpacked {
  snapshot: Snapshot;
  pool: Uint8Array;
}

async function unpack(packed: string): Promise<Unpacked> {
  const stream = new Blob([fromBase64(packed)]).stream().pipeThrough(new DecompressionStream('gzip'));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const lineEnd = bytes.indexOf(0x0a);
  const snapshot = JSON.parse(new TextDecoder().decode(bytes.subarray(0, lineEnd))) as Snapshot;
  return { snapshot, pool: bytes.subarray(lineEnd + 1) };
}

function read({ snapshot, pool }: Unpacked, id: number, start = 0, end = Infinity): Uint8Array {
  const file = snapshot.files[id]!;
  const output = new Uint8Array(Math.max(0, Math.min(end, file.length) - start));
  const wanted: [file: StoredFile, start: number, end: number, at: number][] = [
    [file, start, start + output.length, 0],
  ];
  for (let want = wanted.pop(); want; want = wanted.pop()) {
    const [{ base, pieces }, first, last, at] = want;
    let offset = 0;
    for (const [inBase, from, length] of pieces) {
      const [skip, stop] = [Math.max(0, first - offset), Math.min(length, last - offset)];
      const target = at + offset + skip - first;
      if (skip < stop && inBase) wanted.push([snapshot.files[base!]!, from + skip, from + stop, target]);
      else if (skip < stop) output.set(pool.subarray(from + skip, from + stop), target);
      offset += length;
    }
  }
  return output;
}

export function offlineHost(packed: string, page: PageCalls): Remote<HostCalls> {
  const loading = unpack(packed);
  const calls: Pick<Remote<HostCalls>, 'ready' | 'details' | 'blocks' | 'bytes' | 'fixPrompt'> = {
    async ready() {
      const { update, findings } = (await loading).snapshot;
      page.update(update);
      page.findings(findings);
      return ['fixPrompt'];
    },
    fixPrompt: async (key) => new Map((await loading).snapshot.fixPrompts).get(key)!,
    details: async (turn) => (await loading).snapshot.turns[turn]!.details,
    async blocks(turn) {
      const data = await loading;
      const blocks = JSON.parse(new TextDecoder().decode(read(data, data.snapshot.turns[turn]!.blocks))) as BlockRow[];
      let cursor = 0;
      for (const { range } of blocks) {
        if (range) cursor = range.end += range.start += cursor;
      }
      return blocks;
    },
    async bytes(turn, start, end) {
      const data = await loading;
      const { body } = data.snapshot.turns[turn]!;
      return body === null ? '' : toBase64(read(data, body, start, end));
    },
  };
  // The page calls nothing else unless `ready` names it.
  return calls as Remote<HostCalls>;
}
