import { fork, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { RecordingReader } from '../../src/recording/reader.js';
import { agentLoop } from '../support/loop.js';
import { root, scratchEnvironment } from '../support/programs.js';
import { percentile, type Row } from './row.js';

const HOOKED = ['--require', join(root, 'dist/hook.cjs')];
const TURNS = 200;

/** Sends each request that it is handed, and answers with the time to the reply's first byte. */
const AGENT = `
import { once } from 'node:events';
import { request } from 'node:http';
import Anthropic from '@anthropic-ai/sdk';
const client = new Anthropic();
const senders = {
  sdk: async (turn) => (await client.messages.create(turn).asResponse()).body,
  http: async (turn) => {
    const sent = request(client.baseURL + '/v1/messages', { method: 'POST' }).end(JSON.stringify(turn));
    return (await once(sent, 'response'))[0];
  },
};
process.on('message', async (turn) => {
  const start = performance.now();
  let elapsed;
  for await (const chunk of await senders[process.argv[2]](turn)) elapsed ??= performance.now() - start;
  process.send(elapsed);
});`;

/** The two agents take turns with the same request, so that each pair meets the same machine. */
async function firstByte(work: string, script: string, sender: string, env, loop): Promise<Row> {
  const dir = mkdtempSync(join(env.HOME, 'recordings-'));
  const agents = [[], HOOKED].map((execArgv) =>
    fork(script, [sender], { execArgv, env: { ...env, WARMTRACE_DIR: dir } }),
  );
  const added = [];
  for (const turn of agentLoop({ turns: TURNS, ...loop })) {
    const times = [];
    for (const side of added.length % 2 ? [0, 1] : [1, 0]) {
      agents[side].send(turn);
      [times[side]] = await once(agents[side], 'message');
      await setTimeout(25);
    }
    added.push(times[1] - times[0]);
  }
  await Promise.all(agents.map((agent) => once((agent.disconnect(), agent), 'exit')));
  let recorded = 0;
  await new RecordingReader(join(dir, readdirSync(dir)[0])).read(() => recorded++);
  if (recorded !== TURNS) throw new Error(`The hook recorded ${recorded} of ${TURNS} turns.`);
  return { work, value: percentile(added, 0.5), unit: 'ms', max: 0.5 };
}

export default async function* (): AsyncGenerator<Row> {
  const home = mkdtempSync(join(tmpdir(), 'warmtrace-'));
  const server = createServer((request, response) => request.resume().on('end', () => response.end('data: {}\n\n')));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    const url = `http://127.0.0.1:${server.address().port}`;
    const env = scratchEnvironment(home, { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: 'dummy' });
    const [agent, empty] = [join(home, 'agent.mjs'), join(home, 'empty.cjs')];
    symlinkSync(join(root, 'node_modules'), join(home, 'node_modules'), 'junction');
    writeFileSync(agent, AGENT);
    writeFileSync(empty, '');

    const startUp = (flags: string[]) => {
      const start = performance.now();
      spawnSync(process.execPath, [...flags, empty], { env });
      return performance.now() - start;
    };
    const added = Array.from({ length: 40 }, () => startUp(HOOKED) - startUp([]));
    yield { work: 'Hook: added to start-up, median', value: percentile(added, 0.5), unit: 'ms', max: 20 };

    const label = 'Hook: added to first byte, median';
    yield await firstByte(`${label}, SDK, 2 kB requests`, agent, 'sdk', env, {
      preambleBytes: 1000,
      stepBytes: 200,
      window: 1,
    });
    yield await firstByte(`${label}, SDK, requests growing to 1.7 MB`, agent, 'sdk', env, {});
    yield await firstByte(`${label}, node:http, requests growing to 1.7 MB`, agent, 'http', env, {});
  } finally {
    server.close();
    rmSync(home, { recursive: true });
  }
}
