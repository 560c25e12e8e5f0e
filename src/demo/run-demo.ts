import { startProxy } from '../capture/proxy/start-proxy.js';
import { demoModel, runDemoAgent } from './agent.js';
import { startStandIn } from './stand-in.js';

export interface DemoOptions {
  dir: string;
  /** Called with the recording, as soon as its first turn is in it. */
  onRecording?: (file: string) => void;
  signal?: AbortSignal;
}

/** Runs the demo agent through the real proxy to the stand-in provider. It takes about 20 seconds. */
export async function runDemo({ dir, onRecording, signal }: DemoOptions): Promise<void> {
  const standIn = await startStandIn({ say: demoModel, prefillMs: ({ prompt, read }) => 120 + (prompt - read) / 70 });
  try {
    const proxy = await startProxy({
      port: 0,
      upstream: standIn.url,
      dir,
      title: 'Demo agent',
      oneRun: true,
      env: {},
      onRecording,
    });
    await runDemoAgent(proxy.url, signal).finally(() => proxy.close());
  } finally {
    await standIn.close();
  }
}
