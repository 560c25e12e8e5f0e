import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { codeServerCommand, scratchEnvironment } from './programs.js';

const QUIET_SETTINGS = {
  'workbench.startupEditor': 'none',
  'workbench.colorTheme': 'Dark Modern',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
  'workbench.enableExperiments': false,
  'chat.disableAIFeatures': true,
  'telemetry.telemetryLevel': 'off',
  'update.mode': 'none',
  'extensions.autoCheckUpdates': false,
  'git.enabled': false,
  'json.schemaDownload.enable': false,
  'npm.fetchOnlinePackageInfo': false,
  'typescript.disableAutomaticTypeAcquisition': true,
  'remote.autoForwardPorts': false,
  'security.workspace.trust.startupPrompt': 'never',
  // The DOM renderer, whose text a test can read.
  'terminal.integrated.gpuAcceleration': 'off',
};

export interface ProfileOptions {
  /** The workspace's files, by relative path. */
  files?: Record<string, string | Buffer>;
  settings?: Record<string, unknown>;
  /** Added to an otherwise bare environment. */
  env?: Record<string, string>;
  /** Runs before the editor starts. */
  prepare?: (folders: { home: string; workspace: string }) => unknown;
}

/** A scratch home, workspace and editor profile. */
export async function createProfile({ files = {}, settings, env, prepare }: ProfileOptions) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'warmtrace-')));
  const [home, workspace, data, extensions] = ['home', 'workspace', 'data', 'extensions'].map((name) =>
    join(dir, name),
  );
  const write = (file: string, content: string | Buffer) => {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
  };
  mkdirSync(workspace);
  write(join(home, '.bashrc'), "PS1='$ '\n");
  write(join(data, 'User', 'settings.json'), JSON.stringify({ ...QUIET_SETTINGS, ...settings }));
  for (const [name, content] of Object.entries(files)) write(join(workspace, name), content);
  await prepare?.({ home, workspace });
  return {
    dir,
    home,
    workspace,
    args: [`--user-data-dir=${data}`, `--extensions-dir=${extensions}`],
    env: scratchEnvironment(home, { SHELL: '/bin/bash', EXTENSIONS_GALLERY: '{}', ...env }),
    remove: () => rmSync(dir, { recursive: true, force: true, maxRetries: 10 }),
  };
}

interface Launch {
  args: string[];
  env: NodeJS.ProcessEnv;
}

/** Runs a management command such as `--install-extension`. */
export async function manageExtensions({ args, env }: Launch, ...command: string[]) {
  const [node, entry] = codeServerCommand();
  await promisify(execFile)(node, [entry, ...args, ...command], { env });
}

export async function startCodeServer({ args, env }: Launch, trusted = true) {
  const [node, entry] = codeServerCommand();
  const flags = '--auth=none --bind-addr=127.0.0.1:0 --disable-telemetry --disable-update-check --disable-proxy';
  const trust = trusted ? ['--disable-workspace-trust'] : [];
  // In a process group of its own, so that its extension hosts end with it.
  const server = spawn(node, [entry, ...args, ...flags.split(' '), '--ignore-last-opened', ...trust], {
    env,
    detached: true,
  });
  const exited = once(server, 'exit');
  const kill = () => server.exitCode === null && !server.signalCode && process.kill(-server.pid, 'SIGKILL');
  process.once('exit', kill);

  let output = '';
  const host = await new Promise<string>((resolve, reject) => {
    for (const stream of [server.stdout, server.stderr]) {
      stream.on('data', (chunk) => {
        const listening = /listening on http:\/\/([\d.]+:\d+)\//.exec((output += chunk));
        if (listening) resolve(listening[1]);
      });
    }
    exited.then(() => reject(new Error(`code-server ended early:\n${output}`)), reject);
  });

  return {
    /** `paths` are the workbench's start-up options that name a file, such as `extensionDevelopmentPath`. */
    urlOf(folder: string, paths: Record<string, string> = {}) {
      const payload = Object.entries(paths).map(([option, path]) => [option, `vscode-remote://${host}${path}`]);
      return `http://${host}/?${new URLSearchParams({ folder, payload: JSON.stringify(payload) })}`;
    },
    async close() {
      process.off('exit', kill);
      kill();
      await exited;
    },
  };
}
