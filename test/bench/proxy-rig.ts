// Runs `warmtrace proxy`, or the bare pipe that it is measured against, in a process of its own.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { listen } from '../support/http.js';
import { prose } from '../support/loop.js';
import { scratchEnvironment } from '../support/programs.js';

const event = (data) => `event: ${data.type}\ndata: ${JSON.stringify(data)}\n\n`;

/** Streams a reply of this many text events once it has read the request. */
export function startStreamingUpstream(deltas: number) {
  const first = event({ type: 'message_start', message: { usage: { input_tokens: 9, output_tokens: 1 } } });
  const rest = Array.from({ length: deltas }, (_, index) =>
    event({ type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text: prose(24, index) } }),
  );
  const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) =>
    request.resume().on('end', () => {
      response.writeHead(200, { 'content-type': 'text/event-stream' }).write(first);
      setImmediate(() => {
        for (const one of rest) response.write(one);
        response.end(event({ type: 'message_stop' }));
      });
    }),
  );
  return listen(server);
}

export async function startMeasured(kind: 'pipe' | 'proxy', upstream: string) {
  const home = mkdtempSync(join(tmpdir(), 'warmtrace-bench-'));
  const dir = join(home, 'recordings');
  const [script, ...args] =
    kind === 'pipe'
      ? ['test/bench/bare-pipe.mjs', upstream]
      : ['dist/cli.js', 'proxy', '--port', '0', '--upstream', upstream, '--dir', dir];
  const execArgv = ['--require', resolve('test/bench/usage-probe.cjs')];
  const child = fork(resolve(script), args, {
    env: scratchEnvironment(home),
    execArgv,
    stdio: ['ignore', 'pipe', 'ignore', 'ipc'],
  });
  const [base] = /http:\S+\d/.exec((await once(child.stdout, 'data'))[0]);
  return {
    url: `${base}/v1/messages`,
    dir,
    /** With `collect`, garbage is collected first. */
    async usage(collect = false) {
      child.send(collect);
      return (await once(child, 'message'))[0];
    },
    async stop() {
      child.disconnect();
      child.kill();
      await once(child, 'exit');
    },
    remove: () => rmSync(home, { recursive: true, force: true }),
  };
}
