/** The three places where the page runs: a VS Code webview, a tab served by `warmtrace view`, and an exported file. */
import { createBirpc } from 'birpc';
import type { Channel, HostCalls, PageCalls, Remote } from '../../src/inspector/protocol.js';
import { offlineHost } from './offline.js';

declare const acquireVsCodeApi:
  undefined | (() => { postMessage(message: string): void; getState(): unknown; setState(state: unknown): void });

export interface Connection {
  place: 'editor' | 'browser' | 'export';
  host: Remote<HostCalls>;
  /** What `save` was last given, before a reload. */
  saved: unknown;
  save(state: unknown): void;
}

function callsOver(channel: Channel, page: PageCalls): Remote<HostCalls> {
  return createBirpc<HostCalls, PageCalls>(page, {
    post: (message: string) => channel.post(message),
    on: (listener) => channel.on(listener),
    serialize: JSON.stringify,
    deserialize: JSON.parse,
    // A host may be waiting for the user to answer a dialog.
    timeout: -1,
  });
}

function socketChannel(onLost: () => void): Channel {
  const socket = new WebSocket(location.href.replace(/^http/, 'ws').replace(/#.*/, ''));
  const opened = new Promise((resolve) => socket.addEventListener('open', resolve));
  socket.addEventListener('close', onLost);
  return {
    post: (message) => void opened.then(() => socket.send(message)),
    on: (listener) => socket.addEventListener('message', ({ data }) => listener(data as string)),
  };
}

/** Sets the classes that VS Code would. */
function followSystemTheme(): void {
  const [dark, contrast] = [matchMedia('(prefers-color-scheme: dark)'), matchMedia('(prefers-contrast: more)')];
  const apply = (): void => {
    const plain = dark.matches ? 'dark' : 'light';
    const theme = `vscode-${contrast.matches ? `high-contrast${dark.matches ? '' : '-light'}` : plain}`;
    document.body.dataset.vscodeThemeKind = theme;
    document.body.className = `browser ${theme}`;
  };
  for (const query of [dark, contrast]) query.addEventListener('change', apply);
  apply();
}

export function connect(page: PageCalls, onLost: () => void): Connection {
  if (typeof acquireVsCodeApi === 'function') {
    const editor = acquireVsCodeApi();
    const channel: Channel = {
      post: (message) => editor.postMessage(message),
      on: (listener) => addEventListener('message', ({ data }) => typeof data === 'string' && listener(data)),
    };
    const save = (state: unknown): void => editor.setState(state);
    return { place: 'editor', host: callsOver(channel, page), saved: editor.getState(), save };
  }

  followSystemTheme();
  const snapshot = document.getElementById('snapshot');
  if (snapshot) return { place: 'export', host: offlineHost(snapshot.textContent, page), saved: null, save() {} };
  return {
    place: 'browser',
    host: callsOver(socketChannel(onLost), page),
    saved: JSON.parse(sessionStorage.getItem(location.search) ?? 'null'),
    save: (state) => sessionStorage.setItem(location.search, JSON.stringify(state)),
  };
}
