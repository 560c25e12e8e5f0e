import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { anthropicUsage, claudeLog, harEntry, lines, write } from '../support/agent-logs.js';
import { agentLoop, prose, seededRandom } from '../support/loop.js';

const TEXT = prose(2 ** 20, 1);
const ASCII = TEXT.replace(/[é→]/g, 'e');
const SHAPE = {
  system: [{ type: 'text', text: prose(12_000, 2) }],
  tools: Array.from({ length: 16 }, (_, index) => ({
    name: `Tool${index}`,
    description: prose(1500, index),
    input_schema: {},
  })),
};

export interface SessionOptions {
  rebuildable?: boolean;
  /** Node decodes and parses ASCII about twice as fast, which makes it the harder baseline. */
  ascii?: boolean;
  resultBytes?: number;
}

/**
 * One Claude Code session. Each request has a reply of one to three rows, then a tool's result, which the row
 * holds twice. Sizes have a long tail, and one request in fifty comes after the cache has expired.
 */
export function writeSession(folder: string, session: number, requests: number, options: SessionOptions = {}) {
  const { rebuildable = false, ascii = false, resultBytes = 2400 } = options;
  const random = seededRandom(Math.imul(session, 2654435761));
  const text = (mean: number) => {
    const start = Math.floor(random() * (TEXT.length - 210_000));
    return (ascii ? ASCII : TEXT).slice(start, start + 20 + Math.min(200_000, -mean * Math.log(1 - random())));
  };
  const log = claudeLog(session);
  const path = write(join(folder, `project-${session % 10}`, `${log.sessionId}.jsonl`), '');
  let rows: unknown[] = [];
  let [seconds, cached, keep, tail] = [session * 100, 0, 0, []];
  for (let turn = 0; turn < requests; turn++) {
    const id = `${session}_${turn}`;
    const expired = random() < 0.02;
    seconds += expired ? 400 : 8;
    if (turn % 200 === 0) {
      if (turn > 0) rows.push(log.row(seconds, { type: 'system', subtype: 'compact_boundary' }));
      [cached, keep, tail] = [0, 0, [{ role: 'user', content: [{ type: 'text', text: `Task ${id}: ${text(300)}` }] }]];
      rows.push(log.user(seconds, tail[0].content));
    }
    if (rebuildable) {
      const marks = [
        ['system', 0],
        ['messages', keep + tail.length - 1, 'content', 0],
      ];
      if (turn === 0) rows.push(log.shape(SHAPE));
      rows.push(log.request(seconds, id, SHAPE, { base: `${session}_${turn - 1}`, keep, tail }, marks));
    }
    const blocks = [
      ...(random() < 0.6 ? [{ type: 'thinking', thinking: text(300), signature: 'c2ln'.repeat(100) }] : []),
      ...(random() < 0.6 ? [{ type: 'text', text: text(200) }] : []),
      {
        type: 'tool_use',
        id: `toolu_${id}`,
        name: 'Edit',
        input: { file_path: `src/f${turn}.ts`, new_string: text(400) },
      },
    ];
    const prompt = (cached || 12_000) + 700;
    const read = expired ? 0 : cached;
    rows.push(
      ...log.reply(
        seconds + 2,
        `msg_${id}`,
        anthropicUsage(read, prompt - read),
        blocks,
        rebuildable ? { requestRef: id } : {},
      ),
    );
    const content = text(resultBytes);
    const result = { role: 'user', content: [{ tool_use_id: `toolu_${id}`, type: 'tool_result', content }] };
    rows.push(log.user(seconds + 6, result.content, { toolUseResult: { type: 'text', file: { content } } }));
    [cached, keep, tail] = [prompt, keep + tail.length, [{ role: 'assistant', content: blocks }, result]];
    if (rows.length < 2000) continue;
    appendFileSync(path, lines(rows));
    rows = [];
  }
  appendFileSync(path, lines(rows));
  return path;
}

export function writeHar(path: string, turns: number) {
  write(path, '{"log":{"version":"1.2","entries":[');
  let turn = 0;
  for (const request of agentLoop({ turns })) {
    const entry = harEntry(6 * turn, request, anthropicUsage(turn && 8000 + 2000 * turn, turn ? 2000 : 10_000));
    appendFileSync(path, (turn++ ? ',' : '') + JSON.stringify(entry));
  }
  appendFileSync(path, ']}}');
  return path;
}
