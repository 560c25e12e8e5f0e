import './app.css';
import type { JSX } from 'preact';
import { useEffect, useErrorBoundary } from 'preact/hooks';
import { CompareWith } from './compare-with.js';
import { Details } from './details/details.js';
import { Findings } from './header/findings.js';
import { Header } from './header/header.js';
import { Notices } from './header/notices.js';
import { Shortcuts } from './keys.js';
import { Button, IconButton, Spinner } from './kit/controls.js';
import { Empty } from './kit/empty.js';
import { Note } from './kit/note.js';
import { SessionList } from './session-list.js';
import { Splitter } from './splitter.js';
import { attempt, can, change, host, place, select, state, useStore } from './store.js';
import { Timeline } from './timeline/timeline.js';
import { WhatIf } from './whatif/what-if.js';

const MESSAGE_MS = 2500;

function NoTurns(): JSX.Element {
  const { summary, disconnected } = state;
  const status = summary?.status;
  if (status?.state === 'failed') return <Empty title="This session cannot be read">{status.message}</Empty>;
  if (status?.state === 'cancelled')
    return <Empty title="Cancelled before the first turn">Open it again to read it.</Empty>;
  if (disconnected)
    return <Empty title="Not connected">Start warmtrace view again and open the address it prints.</Empty>;
  if (!state.loaded)
    return (
      <Empty title="Reading the session">
        <Spinner />
      </Empty>
    );
  if (place === 'export') return <Empty title="This session has no model requests" />;
  return (
    <Empty title="Waiting for the first request">
      <p>Each model request appears here when its reply ends. To record an agent:</p>
      <p>
        {place === 'editor' ? (
          <>
            run <code>Warmtrace: Start Capture</code>, then start it in a new terminal.
          </>
        ) : (
          <code>warmtrace run -- node agent.js</code>
        )}
      </p>
      {can('doctor') ? (
        <Button icon="pulse" onClick={() => attempt(host.doctor)}>
          Why do I see nothing?
        </Button>
      ) : (
        <p>
          If nothing comes, <code>warmtrace doctor</code> says why.
        </p>
      )}
    </Empty>
  );
}

function Message(): JSX.Element {
  const { message } = state;
  useEffect(() => {
    if (!message || message.failed) return;
    const timer = setTimeout(() => change({ message: null }), MESSAGE_MS);
    return () => clearTimeout(timer);
  }, [message]);
  return (
    <div role="status">
      {message && (
        <div class="toast">
          <Note kind={message.failed ? 'error' : 'info'}>{message.text}</Note>
          <IconButton icon="close" label="Dismiss" onClick={() => change({ message: null })} />
        </div>
      )}
    </div>
  );
}

/** A fault in drawing one view leaves the header, and so the other views, in reach. */
function CurrentView(): JSX.Element {
  const [error] = useErrorBoundary() as [Error | undefined, unknown];
  if (error) return <Empty title="This view could not be drawn">{error.message}</Empty>;
  if (state.rows.length === 0) return <NoTurns />;
  if (state.view === 'whatif')
    return (
      <div class="wide-view">
        <WhatIf host={host} revision={state.revision} onSelectTurn={(turn) => select(turn, 'center')} />
      </div>
    );
  if (state.view === 'compare')
    return (
      <div class="wide-view">
        <CompareWith />
      </div>
    );
  return (
    <>
      <Findings />
      <div class="panes">
        <Timeline />
        <Splitter />
        <Details />
      </div>
    </>
  );
}

export function App(): JSX.Element {
  useStore();
  const { summary, view, generation } = state;
  return (
    <div class="app">
      {place === 'browser' && <SessionList />}
      <main>
        {summary && <Header summary={summary} />}
        {summary && <Notices summary={summary} />}
        <div id="view" class="view">
          <CurrentView key={`${view} ${generation}`} />
        </div>
        <Message />
        <Shortcuts />
      </main>
    </div>
  );
}
