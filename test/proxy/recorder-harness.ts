import { resolve } from 'node:path';
import { onTestFinished } from 'vitest';
import { Capture, quitRecorder } from '../../src/capture/recorder/client.js';
import { startUpstream } from '../support/http.js';
import { closing, scratchHome } from './harness.js';

export const RECORDER = resolve('dist/recorder.cjs');

/** A user with a loopback provider. Each `openWindow` starts capture as an editor window does. */
export async function editorUser(handler?) {
  const scratch = scratchHome();
  const upstream = closing(await startUpstream(handler));
  const windows = [];
  onTestFinished(async () => {
    for (const window of windows) window.detach();
    await quitRecorder();
  });
  const env = { ...scratch.env, ANTHROPIC_BASE_URL: upstream.url, OPENAI_BASE_URL: `${upstream.url}/v1` };
  async function openWindow(options = {}) {
    const capture = await Capture.start({
      workspaces: [scratch.home],
      dir: scratch.dir,
      env,
      recorderScript: RECORDER,
      ...options,
    });
    windows.push(capture);
    return capture;
  }
  return { ...scratch, env, upstream, openWindow };
}

export const messagesUrl = (capture) => `${capture.state.set.ANTHROPIC_BASE_URL}/v1/messages`;
