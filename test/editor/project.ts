// A workspace with small agents, and the loopback provider that they talk to.
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { startStandIn } from '../../src/demo/stand-in.js';
import { anthropicUsage, claudeLog, harEntry, harOf } from '../support/agent-logs.js';
import { startUpstream } from '../support/http.js';
import { agentLoop, LOOP_START, prose } from '../support/loop.js';
import { root } from '../support/programs.js';

const agents = join(root, 'test/fixtures/agents');

export const agentFiles = {
  ...Object.fromEntries(readdirSync(agents).map((name) => [name, readFileSync(join(agents, name), 'utf8')])),
  'package.json': '{ "type": "module" }',
  'rules.txt': prose(40_000, 1),
};

export function linkPackages(workspace: string) {
  symlinkSync(join(root, 'node_modules'), join(workspace, 'node_modules'), 'junction');
}

/** The stand-in provider behind a server that keeps each request, and passes for a real provider. */
export async function startProvider() {
  const standIn = await startStandIn();
  const { url, seen, close } = await startUpstream(async (request, response, body) => {
    const reply = await fetch(standIn.url + request.url, { method: 'POST', body });
    response.writeHead(reply.status, { 'content-type': reply.headers.get('content-type') });
    response.end(Buffer.from(await reply.arrayBuffer()));
  });
  return {
    seen,
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: 'sk-ant-api03-dummy-key-for-tests',
      OPENAI_BASE_URL: `${url}/v1`,
      OPENAI_API_KEY: 'sk-dummy-key-for-tests',
    },
    close: () => Promise.all([close(), standIn.close()]),
  };
}

/** Makes this process's recorder calls mean the recorder of the workbench with that home. */
export function useRecorderOf(home: string) {
  process.env.WARMTRACE_HOME = join(home, '.local/share/warmtrace');
}

/** Three turns, the last two of which miss on a timestamp. */
export function failingHar() {
  const requests = [...agentLoop({ turns: 3, timestamp: true })];
  return JSON.stringify(
    harOf(requests.map((body, turn) => harEntry(turn * 6, body, anthropicUsage(0, 12_000 + turn * 2000)))),
  );
}

/** Where Claude Code would log a session of the workspace, and the rows of a turn that began `seconds` from now. */
export function runningClaudeLog({ home, workspace }, prompt: string, session = 1) {
  const log = claudeLog(session, { cwd: workspace });
  const build = [{ type: 'tool_use', id: 'toolu_1', name: 'Bash', input: { command: 'npm run build' } }];
  return {
    file: join(home, '.claude/projects', workspace.replace(/\W/g, '-'), `${log.sessionId}.jsonl`),
    turn(seconds: number, read: number, written: number) {
      const start = (Date.now() - LOOP_START) / 1000 + seconds;
      return [
        log.user(start, prompt),
        ...log.reply(start, `msg_${session}_${read}`, anthropicUsage(read, written), build),
      ];
    },
  };
}
