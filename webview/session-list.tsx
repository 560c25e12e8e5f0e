import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import { printable } from '../src/core/format.js';
import { useCall } from './kit/use-call.js';
import { useTime } from './kit/use-time.js';
import { can, host, state } from './store.js';
import { roughDuration } from './words.js';

const MINUTE = 60_000;
const MOST_SESSIONS = 300;

const addressOf = (path: string): string => `?${new URLSearchParams({ session: path })}`;

/** In a browser there is no Sessions tree, so the page lists them itself. */
export function SessionList(): JSX.Element | null {
  const listed = can('listSessions');
  const now = useTime(MINUTE, Infinity);
  const { value: sessions = [] } = useCall(
    async () => (listed ? host.listSessions() : []),
    [listed, state.listRevision],
  );
  const { path, title } = state.summary ?? {};
  const newest = sessions[0]?.path;
  useEffect(() => {
    if (path === '' && newest) location.replace(addressOf(newest));
    if (title) document.title = `${printable(title)} – Warmtrace`;
  }, [path, title, newest]);
  useEffect(
    () => document.querySelector('.sessions [aria-current]')?.scrollIntoView({ block: 'nearest' }),
    [path, sessions.length > 1],
  );

  if (sessions.length < 2) return null;
  return (
    <nav class="sessions" aria-label="Sessions">
      <h3>Sessions</h3>
      {sessions.slice(0, MOST_SESSIONS).map((session) => (
        <a
          key={session.path}
          href={addressOf(session.path)}
          title={session.path}
          aria-current={session.path === path ? 'page' : undefined}
        >
          <div class="clip">{printable(session.title)}</div>
          <div class="clip stat-label">
            {session.format} ·{' '}
            {now - session.modifiedAt < MINUTE ? 'just now' : `${roughDuration(now - session.modifiedAt)} ago`}
          </div>
        </a>
      ))}
      {sessions.length > MOST_SESSIONS && <p class="muted">Name a path to open an older one.</p>}
    </nav>
  );
}
