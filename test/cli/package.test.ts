import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { execFile } from 'node:child_process';
import { expect, test } from 'vitest';
import { findOnPath } from '../../scripts/programs.mjs';
import { hookedProject, startProvider } from '../support/hooked.js';
import { root } from '../support/programs.js';

const AGENT = `const body = JSON.stringify({ model: 'claude-sonnet-4-6', max_tokens: 9, messages: [{ role: 'user', content: 'Hi' }] });
fetch(process.env.ANTHROPIC_BASE_URL + '/v1/messages', { method: 'POST', body }).then((reply) => reply.text());`;

test('the npm tarball alone records, by hook and by proxy, reports and exports', async () => {
  const provider = await startProvider();
  const { home, dir, project, environment } = hookedProject(provider.url);
  const run = async (cwd: string, program: string, ...args: string[]) => {
    const options = { cwd, env: environment, shell: program.endsWith('.cmd') };
    return (await promisify(execFile)(options.shell ? `"${program}"` : program, args, options)).stdout.trim();
  };
  const npm = (cwd: string, command: string, ...args: string[]) =>
    run(cwd, findOnPath('npm'), command, '--offline', '--no-update-notifier', ...args);

  // From a copy, since packing the checkout would build again under the other tests.
  const copy = join(home, 'copy');
  mkdirSync(copy);
  for (const name of readdirSync(root).filter((one) => !/^(\.|node_modules|test)/.test(one))) {
    cpSync(join(root, name), join(copy, name), { recursive: true });
  }
  const tarball = join(copy, await npm(copy, 'pack', '--ignore-scripts'));
  rmSync(join(project, 'node_modules'));
  writeFileSync(join(project, 'package.json'), '{}');
  writeFileSync(join(project, 'agent.js'), AGENT);
  await npm(project, 'install', '--no-audit', tarball);
  const warmtrace = (...args: string[]) => npm(project, 'exec', '--', 'warmtrace', ...args);

  await run(project, process.execPath, '--require', 'warmtrace/hook', 'agent.js');
  await warmtrace('run', '--', 'node', 'agent.js');
  const { sessions } = JSON.parse(await warmtrace('report', dir, '--json'));
  const turns = [{ model: 'claude-sonnet-4-6', body: 'exact', usage: { prompt: 5 } }];
  expect(sessions).toMatchObject([{ turns }, { turns }]);

  await warmtrace('export', sessions[0].turns[0].file, '--format', 'html', '-o', 'session.html');
  expect(readFileSync(join(project, 'session.html'), 'utf8')).toContain('<script');
});
