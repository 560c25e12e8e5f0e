import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { formatBytes, plural, printable } from '../../src/core/format.js';
import type { Summary } from '../../src/inspector/protocol.js';
import { Button, IconButton } from '../kit/controls.js';
import { Note } from '../kit/note.js';
import { useTime } from '../kit/use-time.js';
import { attempt, host, state } from '../store.js';

/** A read that ends sooner shows no bar, which would only flicker. */
const SLOW_MS = 400;

export function Notices({ summary: { status, notices } }: { summary: Summary }): JSX.Element {
  const turns = state.rows.length;
  const [slowAt] = useState(Date.now() + SLOW_MS);
  const slow = useTime(SLOW_MS, slowAt) >= slowAt;
  // By their number, since the counts inside them grow while a session runs.
  const [dismissed, setDismissed] = useState(0);
  return (
    <div class="notices">
      {status.state === 'reading' && slow && (
        <div class="line">
          <progress aria-label="Reading" max={status.totalBytes} value={status.bytesRead} />
          <span class="muted num">
            {formatBytes(status.bytesRead)} of {formatBytes(status.totalBytes)}
          </span>
          <Button onClick={() => attempt(host.cancel)}>Cancel</Button>
        </div>
      )}
      {turns > 0 && status.state === 'cancelled' && (
        <Note kind="warning">Reading was cancelled. All figures cover only the first {plural(turns, 'turn')}.</Note>
      )}
      {turns > 0 && status.state === 'failed' && (
        <Note kind="error">
          Reading stopped after {plural(turns, 'turn')}: {printable(status.message)}
        </Note>
      )}
      {turns > 0 && state.disconnected && (
        <Note kind="error">The connection to warmtrace view is lost, so this page no longer updates.</Note>
      )}
      {notices.length > dismissed && (
        <Note kind="warning">
          <IconButton icon="close" label="Dismiss" onClick={() => setDismissed(notices.length)} />
          {notices.map((notice) => (
            <div key={notice}>{printable(notice)}</div>
          ))}
        </Note>
      )}
    </div>
  );
}
