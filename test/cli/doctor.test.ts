import { mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Capture, quitRecorder } from '../../src/capture/recorder/client.js';
import { diagnose, doctorText } from '../../src/inspector/doctor.js';
import { closing, runCli, scratchHome } from '../proxy/harness.js';
import { shortClaudeLog, shortCodexLog, uuid, write } from '../support/agent-logs.js';
import { listen, startUpstream } from '../support/http.js';
import { root } from '../support/programs.js';

const byName = (checks) => Object.fromEntries(checks.map((check) => [check.name, `${check.status}: ${check.detail}`]));

test('says which logs it found, which variables it would leave alone, and passes its self-test', async () => {
  const scratch = scratchHome();
  const cwd = realpathSync(scratch.home);
  write(
    join(cwd, '.claude/projects', cwd.replace(/[^a-z0-9]/gi, '-'), `${uuid(1)}.jsonl`),
    shortClaudeLog(1, 2, { cwd }),
  );
  write(join(cwd, '.codex/sessions/2027/01/02/rollout-1.jsonl'), shortCodexLog(uuid(2)));
  write(join(cwd, '.env'), 'OPENAI_BASE_URL=http://127.0.0.1:9/v1\n');
  const env = { ANTHROPIC_BASE_URL: 'http://me:hunter2@127.0.0.1:9/hunter2?key=hunter2' };

  const { stdout, status } = await runCli(['doctor', '--json'], scratch, env);
  expect(status).toBe(0);
  expect(stdout).not.toContain('hunter2');
  expect(byName(JSON.parse(stdout).checks)).toMatchObject({
    Recorder: expect.stringMatching(/^note: Not running/),
    ANTHROPIC_BASE_URL: expect.stringMatching(/^note: Goes straight to http:\/\/127.0.0.1:9,/),
    OPENAI_BASE_URL: expect.stringMatching(/^note: Left alone: .*\.env defines it/),
    'Claude Code log': expect.stringMatching(/^ok: 1 session of this workspace/),
    'Codex log': expect.stringMatching(/^note: None of this workspace, but 1 session of others/),
    'Gemini CLI log': expect.stringMatching(/^note: None in .*\.gemini/),
    'Self-test': expect.stringMatching(/^ok/),
  });
});

test('names a recordings folder that cannot be made, as plain text', async () => {
  const scratch = scratchHome();
  writeFileSync(join(scratch.home, 'file'), '');
  const { stdout } = await runCli(['doctor', '--dir', 'file/\x1b[2J'], scratch);
  expect(stdout).toMatch(/^problem +Recordings folder .* is a file/m);
  expect(stdout).not.toContain('\x1b');
});

test('follows capture from its start to a stranger on its port', async () => {
  const { home, dir, env: bare } = scratchHome();
  const upstream = closing(await startUpstream());
  const before = { ...bare, ANTHROPIC_BASE_URL: upstream.url, OPENAI_BASE_URL: upstream.url };
  const inner = join(home, 'packages');
  mkdirSync(inner);
  const checks = (env, more = {}) => diagnose({ workspaces: [inner], dir, env, ...more });

  onTestFinished(() => quitRecorder());
  const recorderScript = join(root, 'dist/recorder.cjs');
  const capture = await Capture.start({ workspaces: [home], dir, env: before, recorderScript });
  const { port, set } = capture.state;
  const after = { ...before, ...set };
  expect(doctorText(await checks(after))).toContain('No problem found.');
  expect(byName(await checks(after)).ANTHROPIC_BASE_URL).toBe(`ok: Recorded on its way to ${upstream.url}.`);
  expect(byName(await checks(before, { staleTerminals: ['bash'] }))).toMatchObject({
    ANTHROPIC_BASE_URL: expect.stringMatching(/^problem: .*stale/),
    Terminals: expect.stringMatching(/^problem: .*bash/),
  });

  capture.stop();
  expect(byName(await checks(after)).ANTHROPIC_BASE_URL).toMatch(/^note: .*not recorded/);

  await quitRecorder();
  closing(
    await vi.waitFor(() =>
      listen(
        createServer((_, response) => response.end()),
        port,
      ),
    ),
  );
  expect(byName(await checks(after))).toMatchObject({
    Port: `problem: Another program has port ${port}.`,
    ANTHROPIC_BASE_URL: expect.stringMatching(/^problem: .*no longer/),
  });
});
