import { setTimeout as sleep } from 'node:timers/promises';

/** Runs `work` at once when asked, never twice at a time, and with a pause before each repeat. */
export function coalesce(work: () => void | Promise<void>, pauseMs: number): () => void {
  let wanted = false;
  let running = false;
  async function loop(): Promise<void> {
    running = true;
    try {
      while (wanted) {
        wanted = false;
        await work();
        await sleep(pauseMs);
      }
    } finally {
      running = false;
    }
  }
  return () => {
    wanted = true;
    if (!running) void loop();
  };
}
