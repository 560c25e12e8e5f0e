import { createHash } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { Agent } from 'node:http';
import { join } from 'node:path';
import { RecordingReader } from '../../src/recording/reader.js';
import { send } from '../support/http.js';
import { agentLoop } from '../support/loop.js';
import { startMeasured, startStreamingUpstream } from './proxy-rig.js';
import type { Row } from './row.js';

const [SESSIONS, TURNS, AT_ONCE] = [2000, 25, 8];

const digest = (bytes) => createHash('sha1').update(bytes).digest('base64');

export default async function* (): AsyncGenerator<Row> {
  const upstream = await startStreamingUpstream(4);
  const proxy = await startMeasured('proxy', upstream.url);
  const unaccounted = new Set<string>();
  let next = 0;

  async function runSessionsUpTo(last: number) {
    while (next < last) {
      const seed = next++;
      const options = { agent: new Agent({ keepAlive: true }), headers: { 'session-id': `session-${seed}` } };
      for (const request of agentLoop({ turns: TURNS, preambleBytes: 4000, stepBytes: 400, seed })) {
        const body = JSON.stringify(request);
        unaccounted.add(digest(body) + digest((await send(proxy.url, body, options)).bytes));
      }
      options.agent.destroy();
    }
  }

  async function usageAfter(sessions: number) {
    await Promise.all(Array.from({ length: AT_ONCE }, () => runSessionsUpTo(sessions)));
    return proxy.usage(true);
  }

  const [early, late] = [await usageAfter(SESSIONS / 5), await usageAfter(SESSIONS)];
  await proxy.stop();
  await upstream.close();
  let strays = 0;
  for (const name of readdirSync(proxy.dir)) {
    await new RecordingReader(join(proxy.dir, name)).read(({ request, response }) => {
      if (!unaccounted.delete(digest(request.slice()) + digest(response))) strays++;
    });
  }
  proxy.remove();
  const work = `${(SESSIONS * TURNS).toLocaleString('en')} requests`;
  const afterAFifth = (value: number) => ({ name: 'that after the first fifth', value });
  yield {
    work: `${work}: live memory`,
    value: late.liveMb,
    unit: 'MB',
    baseline: afterAFifth(early.liveMb),
    maxRatio: 1.1,
  };
  yield {
    work: `${work}: file handles`,
    value: late.handles,
    unit: 'open',
    baseline: afterAFifth(early.handles),
    maxRatio: 1.1,
  };
  yield { work: `${work}: lost or altered`, value: unaccounted.size + strays, unit: 'requests', max: 0 };
}
