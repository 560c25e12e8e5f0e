import { execFile } from 'node:child_process';
import { mkdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { onTestFinished } from 'vitest';
import { startUpstream } from './http.js';
import { root, scratchEnvironment } from './programs.js';
import { readRecordings, scratchFolder } from './recordings.js';

export const HOOK = join(root, 'dist/hook.cjs');
export const KEY = 'sk-test-0123456789abcdef';

const usage = { input_tokens: 5, cache_read_input_tokens: 0, output_tokens: 1 };
const message = { id: 'msg_1', type: 'message', role: 'assistant', content: [], stop_reason: 'end_turn', usage };
export const JSON_REPLY = JSON.stringify(message);
export const EVENTS = [{ type: 'message_start', message }, { type: 'message_stop' }].map(
  (event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`,
);
const CHAT_CHUNK = { choices: [{ index: 0, delta: { role: 'assistant', content: 'ok' }, finish_reason: 'stop' }] };

/** A loopback provider. `?then=stall` and `?then=reset` make it fail after the first event. */
export async function startProvider() {
  const provider = await startUpstream((request, response, body) => {
    const fault = /then=(\w+)/.exec(request.url)?.[1];
    if (!fault && !body.includes('"stream":true')) {
      response.writeHead(200, { 'content-type': 'application/json', 'content-encoding': 'gzip' });
      return response.end(gzipSync(JSON_REPLY));
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    if (request.url.includes('/chat/')) return response.end(`data: ${JSON.stringify(CHAT_CHUNK)}\n\ndata: [DONE]\n\n`);
    response.write(EVENTS[0], () => {
      if (fault === 'reset') response.destroy();
      else if (!fault) response.end(EVENTS[1]);
    });
  });
  onTestFinished(provider.close);
  return provider;
}

/** A user's project, with the SDKs installed and a home of its own. */
export function hookedProject(url: string) {
  const folder = realpathSync(scratchFolder());
  const [home, dir, project] = ['home', 'recordings', 'my app (é)'].map((name) => join(folder, name));
  [home, dir, project].forEach((one) => mkdirSync(one));
  symlinkSync(join(root, 'node_modules'), join(project, 'node_modules'), 'junction');
  const environment = scratchEnvironment(home, {
    WARMTRACE_HOME: home,
    WARMTRACE_DIR: dir,
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: KEY,
    OPENAI_BASE_URL: `${url}/v1`,
    OPENAI_API_KEY: KEY,
  });
  return {
    home,
    dir,
    project,
    environment,
    /** Runs `code` to its end, and returns what it printed and what was recorded. */
    async run(code: string, { name = 'agent.mjs', flags = ['--require', HOOK], env = {} } = {}) {
      const file = join(project, name);
      writeFileSync(file, code);
      const options = { cwd: project, env: { ...environment, ...env }, timeout: 40_000 };
      const [error, stdout, stderr] = await new Promise((resolve) =>
        execFile(process.execPath, [...flags, file], options, (...result) => resolve(result)),
      );
      const recordings = await readRecordings(dir);
      const [exchanges, bodies] = ['exchanges', 'bodies'].map((field) => recordings.flatMap((one) => one[field]));
      return { file, status: error ? (error.code ?? error.signal) : 0, stdout, stderr, recordings, exchanges, bodies };
    },
  };
}
