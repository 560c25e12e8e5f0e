// Shows the demo: in a development window where there is an editor and a display, otherwise in a browser.
import { build, run } from './install.mjs';
import { findOnPath, hasDisplay, root } from './programs.mjs';

build();

const options = process.argv.slice(2);
const inBrowser = options.includes('--browser');
const editor = findOnPath('code', 'code-insiders', 'codium', 'cursor', 'windsurf');
// In a remote terminal `code` only relays to the user's window, and cannot load an extension from here.
const isLocalEditor = editor && hasDisplay && !editor.includes('remote-cli');
const developmentWindow = ['--new-window', `--extensionDevelopmentPath=${root}`];

if (!inBrowser && isLocalEditor && run(editor, developmentWindow, { WARMTRACE_DEMO: '1' })) {
  console.log('The demo is starting in a development window. For a browser instead: npm start -- --browser');
} else {
  // In this process, so that Ctrl+C and the exit status are the demo's own.
  process.argv.splice(2, Infinity, 'demo', ...options.filter((option) => option !== '--browser'));
  await import('../dist/cli.js');
}
