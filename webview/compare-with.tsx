import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { printable, shorten } from '../src/core/format.js';
import { Compare } from './compare/compare.js';
import { Button, Select, Spinner } from './kit/controls.js';
import { Empty } from './kit/empty.js';
import { useCall } from './kit/use-call.js';
import { can, change, host, state } from './store.js';

function Result({ path, swapped }: { path: string; swapped: boolean }): JSX.Element {
  const { value, error } = useCall(() => host.compare(path, swapped), [swapped, state.revision]);
  if (value) return <Compare {...value} />;
  return error ? (
    <Empty title="The sessions cannot be compared">{error}</Empty>
  ) : (
    <Empty title="Reading the other session">
      <Spinner />
    </Empty>
  );
}

/** Chooses the other session, and shows the comparison. */
export function CompareWith(): JSX.Element {
  const { compareWith, summary } = state;
  const [swapped, setSwapped] = useState(false);
  const { value: sessions } = useCall(
    async () => (can('listSessions') ? host.listSessions() : []),
    [state.abilities, state.listRevision],
  );
  const options = (sessions ?? [])
    .filter(({ path }) => path !== summary?.path)
    .map(({ path, title, modifiedAt }) => ({
      value: path,
      label: `${printable(shorten(title, 60))} · ${new Date(modifiedAt).toLocaleString()}`,
    }));
  if (!options.some(({ value }) => value === compareWith)) {
    options.unshift({ value: compareWith ?? '', label: compareWith ?? 'Choose a session…' });
  }
  if (sessions && !compareWith && options.length === 1) {
    return (
      <Empty title="There is no other session to compare with">
        Run the agent again after a fix, or open a folder that holds both runs.
      </Empty>
    );
  }
  return (
    <div class="stack">
      <div class="line">
        <Select
          label="Compare with"
          value={compareWith ?? ''}
          options={options}
          onChange={(path) => change({ compareWith: path || null })}
        />
        {compareWith && <Button onClick={() => setSwapped(!swapped)}>Swap Before and After</Button>}
      </div>
      {compareWith ? (
        <Result key={compareWith} path={compareWith} swapped={swapped} />
      ) : (
        <Empty title="Before and after a fix">
          Choose another run to see what it read and cost beside this one, which findings are gone, and where the two
          prompts part.
        </Empty>
      )}
    </div>
  );
}
