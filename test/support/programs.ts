import { existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { codeServer, findChromium, llamaCpp } from '../../scripts/programs.mjs';

export { root } from '../../scripts/programs.mjs';

function installed({ name, file }) {
  if (!existsSync(file)) throw new Error(`${name} is not at ${file}. npm test installs it.`);
  return file;
}

export const llamaServer = (): string => installed(llamaCpp);

/** Node and its entry script. The `code-server` wrapper would split arguments at spaces. */
export const codeServerCommand = (): string[] => [join(codeServer.prefix, 'bin/node'), installed(codeServer)];

/** A headless browser that can resolve no name but loopback's. */
export async function launchChromium() {
  const executablePath = findChromium();
  if (!executablePath) throw new Error('No Chromium was found. Install it, or name it in WARMTRACE_CHROMIUM.');
  const { chromium } = await import('playwright-core');
  const loopbackOnly = '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost';
  return chromium.launch({ executablePath, args: [loopbackOnly, '--no-proxy-server', '--disable-quic'] });
}

const NEEDED_TO_RUN = ['SystemRoot', 'ComSpec', 'PATHEXT', 'TEMP', 'TMPDIR', 'LANG'];

/** The whole environment of a child process: none of the developer's keys, base URLs, proxies or logs. */
export function scratchEnvironment(home: string, extra: Record<string, string | undefined> = {}) {
  return {
    ...Object.fromEntries(NEEDED_TO_RUN.filter((name) => process.env[name]).map((name) => [name, process.env[name]])),
    PATH: [dirname(process.execPath), process.env.PATH].join(delimiter),
    HOME: home,
    USERPROFILE: home,
    LOCALAPPDATA: join(home, 'AppData', 'Local'),
    ...extra,
  };
}
