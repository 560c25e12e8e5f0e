import { readdirSync, statSync } from 'node:fs';
import { Agent } from 'node:http';
import { join } from 'node:path';
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { begin } from '../support/http.js';
import { agentLoop, type LoopOptions } from '../support/loop.js';
import { startMeasured, startStreamingUpstream } from './proxy-rig.js';
import { percentile, type Row } from './row.js';

const LOOPS: [name: string, agents: number, options: LoopOptions, mostMb?: number][] = [
  ['200 turns', 1, { turns: 200 }, 1],
  ['200 turns with a timestamp', 1, { turns: 200, timestamp: true }, 1],
  ['400 turns with a sliding window of 60', 1, { turns: 400, window: 60 }],
  ['16 interleaved agents of 50 turns', 16, { turns: 50 }],
];

async function firstByteMs(url: string, body: Buffer, agent: Agent) {
  const start = performance.now();
  const response = await begin(url, body, { agent, headers: { 'x-api-key': 'bench-key-0123456789' } });
  const ended = once(response, 'end');
  await once(response, 'data');
  const ms = performance.now() - start;
  await ended;
  return ms;
}

export default async function* (): AsyncGenerator<Row> {
  const upstream = await startStreamingUpstream(40);
  for (const [name, agents, options, mostMb] of LOOPS) {
    const sides = await Promise.all(
      (['pipe', 'proxy'] as const).map(async (kind) => {
        const server = await startMeasured(kind, upstream.url);
        const connections = Array.from({ length: agents }, () => new Agent({ keepAlive: true }));
        return { ...server, connections, before: await server.usage(), times: [] };
      }),
    );
    const loops = Array.from({ length: agents }, (_, seed) => agentLoop({ ...options, seed }));
    let uniqueBytes = 0;
    for (let turn = 0; turn < options.turns; turn++) {
      for (const [index, loop] of loops.entries()) {
        const request = loop.next().value;
        const body = Buffer.from(JSON.stringify(request));
        uniqueBytes += turn + index === 0 ? body.length : Buffer.byteLength(JSON.stringify(request.messages.slice(-2)));
        // The two take turns, so that both meet the same load on the machine.
        for (const side of turn % 2 ? sides : sides.toReversed()) {
          await setTimeout(2);
          side.times.push(await firstByteMs(side.url, body, side.connections[index]));
        }
      }
    }
    const [pipe, proxy] = await Promise.all(
      sides.map(async ({ usage, before, times, stop }) => {
        const { cpuSeconds, peakMb } = await usage();
        await stop();
        return { cpu: cpuSeconds - before.cpuSeconds, peakMb, times };
      }),
    );
    const delays = proxy.times.map((ms, index) => ms - pipe.times[index]);
    const { dir } = sides[1];
    const diskMb = readdirSync(dir).reduce((sum, file) => sum + statSync(join(dir, file)).size, 0) / 1e6;
    for (const side of sides) side.remove();
    const bare = (value: number) => ({ name: 'a bare pipe', value });
    yield { work: `${name}: CPU`, value: proxy.cpu, unit: 's', baseline: bare(pipe.cpu), maxRatio: 1.8 };
    yield {
      work: `${name}: first byte after the pipe's, median`,
      value: percentile(delays, 0.5),
      unit: 'ms',
      max: 0.5,
    };
    yield { work: `${name}: peak memory`, value: proxy.peakMb, unit: 'MB', baseline: bare(pipe.peakMb), maxRatio: 1.5 };
    const baseline = { name: 'the unique bytes', value: uniqueBytes / 1e6 };
    yield {
      work: `${name}: disk`,
      value: diskMb,
      unit: 'MB',
      baseline,
      ...(mostMb ? { max: mostMb } : { maxRatio: 1 }),
    };
  }
  await upstream.close();
}
