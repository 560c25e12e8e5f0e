import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { findOnPath, root } from './programs.mjs';

/** Runs a program in the project's root and says whether it succeeded. */
export function run(program, args, env = {}) {
  // Windows starts a .cmd file only through its shell.
  const shell = program.endsWith('.cmd');
  const [command, ...words] = [program, ...args].map((word) => (shell ? `"${word}"` : word));
  return (
    spawnSync(command, words, { cwd: root, stdio: 'inherit', shell, env: { ...process.env, ...env } }).status === 0
  );
}

/** Installs the packages if any is missing, then builds. Exits where either fails. */
export function build() {
  const { devDependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const complete = Object.keys(devDependencies).every((name) => existsSync(join(root, 'node_modules', name)));
  const npmCi = ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'];
  if (!complete && !run(findOnPath('npm'), npmCi)) process.exit(1);
  if (!run(process.execPath, ['esbuild.mjs'])) process.exit(1);
}

/** Installs a package of conda-forge unless it is there. Returns what the user must do where it cannot be had. */
export function installFromCondaForge({ name, spec, prefix, file }) {
  if (existsSync(file)) return undefined;
  if (process.platform === 'win32') return `they need ${name}, so run them in WSL`;
  const installer = findOnPath('micromamba', 'mamba', 'conda');
  if (!installer) return `install micromamba, which fetches ${name} from conda-forge`;
  console.log(`Installing ${name} into ${prefix}`);
  run(installer, ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '-c', 'conda-forge', spec]);
  return existsSync(file) ? undefined : `${spec} could not be installed from conda-forge; see the message above`;
}
