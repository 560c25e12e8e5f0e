import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { runTests } from '@vscode/test-electron';
import { build } from 'esbuild';
import { findDesktopEditor } from '../../scripts/programs.mjs';
import { root } from './programs.js';
import { createProfile, type ProfileOptions } from './workbench-server.js';

/** What the editor or its stand-in needs from the developer's own environment. */
const PASSED_ON = /^(DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|XDG_RUNTIME_DIR|WARMTRACE_(TOOLS|CHROMIUM))$/;

/** Runs a Mocha file inside the extension host, through @vscode/test-electron. Rejects unless all of it passes. */
export async function runEditorSuite(file: string, options: ProfileOptions = {}): Promise<{ passes: number }> {
  const profile = await createProfile(options);
  try {
    const suite = join(profile.dir, 'suite.cjs');
    await build({
      entryPoints: [resolve(root, file)],
      outfile: suite,
      bundle: true,
      platform: 'node',
      external: ['vscode'],
      define: { 'import.meta.url': JSON.stringify(new URL(`../../${file}`, import.meta.url)) },
    });
    // runTests adds to this process's environment, so each variable of that is unset by name.
    const unset = Object.keys(process.env).filter((name) => !PASSED_ON.test(name));
    const editor = findDesktopEditor() ?? writeShim(profile.dir);
    await runTests({
      vscodeExecutablePath: editor === 'download' ? undefined : editor,
      extensionDevelopmentPath: root,
      extensionTestsPath: join(root, 'test/support/workbench-mocha.cjs'),
      extensionTestsEnv: {
        ...Object.fromEntries(unset.map((name) => [name, undefined])),
        ...profile.env,
        WARMTRACE_SUITE: suite,
      },
      launchArgs: [profile.workspace, ...profile.args],
    });
    if (!existsSync(`${suite}.json`)) throw new Error(`The extension host ended before ${file} did.`);
    const { passes, failures } = JSON.parse(readFileSync(`${suite}.json`, 'utf8'));
    if (failures.length > 0) throw new Error(failures.join('\n\n'));
    if (passes === 0) throw new Error(`${file} ran no test.`);
    return { passes };
  } finally {
    profile.remove();
  }
}

function writeShim(dir: string) {
  const command = [
    process.execPath,
    '--import',
    createRequire(import.meta.url).resolve('tsx'),
    join(root, 'test/support/workbench-shim.ts'),
  ];
  const quoted = command.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(' ');
  writeFileSync(join(dir, 'code'), `#!/bin/sh\nexec ${quoted} "$@"\n`, { mode: 0o755 });
  return join(dir, 'code');
}
