import { spawn } from 'node:child_process';

function opener(): string[] | null {
  // VS Code's remote terminals set BROWSER to a helper that opens the address on the user's own machine.
  if (process.env.BROWSER) return [process.env.BROWSER];
  if (process.platform === 'darwin') return ['open'];
  if (process.platform === 'win32') return ['rundll32', 'url.dll,FileProtocolHandler'];
  return process.env.DISPLAY || process.env.WAYLAND_DISPLAY ? ['xdg-open'] : null;
}

/** Does nothing where there is no browser; the caller prints the address in any case. */
export function openBrowser(url: string): void {
  const [command, ...args] = opener() ?? [];
  if (!command) return;
  spawn(command, [...args, url], { detached: true, stdio: 'ignore' })
    .on('error', () => {})
    .unref();
}
