// Finds the programs that the demo and the tests need. Imports no package, since it runs before any is installed.
import { existsSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = resolve(fileURLToPath(import.meta.url), '../..');

const tools = resolve(root, process.env.WARMTRACE_TOOLS || '.workbench');

function condaPackage(name, spec, file) {
  const prefix = join(tools, name);
  return { name, spec, prefix, file: join(prefix, file) };
}

export const codeServer = condaPackage('code-server', 'code-server=4.114.0', 'share/code-server/out/node/entry.js');
export const llamaCpp = condaPackage('llama.cpp', 'llama.cpp=*=cpu*', 'bin/llama-server');

export function findOnPath(...names) {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  const suffixes = process.platform === 'win32' ? ['.exe', '.cmd'] : [''];
  return names
    .flatMap((name) => folders.flatMap((folder) => suffixes.map((suffix) => join(folder, name + suffix))))
    .find(existsSync);
}

export function findChromium() {
  return [
    process.env.WARMTRACE_CHROMIUM,
    findOnPath('chromium', 'chromium-browser', 'google-chrome', 'microsoft-edge'),
    '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
    '/Applications/Chromium.app/Contents/MacOS/Chromium',
    `${process.env.ProgramFiles}\\Google\\Chrome\\Application\\chrome.exe`,
    `${process.env['ProgramFiles(x86)']}\\Microsoft\\Edge\\Application\\msedge.exe`,
  ].find((file) => file && existsSync(file));
}

export const hasDisplay = process.platform !== 'linux' || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);

/** The executable of desktop VS Code, or `download` where the user has asked @vscode/test-electron to fetch one. */
export function findDesktopEditor() {
  if (process.env.WARMTRACE_VSCODE) return process.env.WARMTRACE_VSCODE;
  if (!hasDisplay) return undefined;
  return [
    '/usr/share/code/code',
    '/Applications/Visual Studio Code.app/Contents/MacOS/Code',
    '/Applications/Visual Studio Code.app/Contents/MacOS/Electron',
    `${process.env.LOCALAPPDATA}\\Programs\\Microsoft VS Code\\Code.exe`,
    `${process.env.ProgramFiles}\\Microsoft VS Code\\Code.exe`,
  ].find(existsSync);
}
