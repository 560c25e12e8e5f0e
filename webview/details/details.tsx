import './details.css';
import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { formatBytes, formatCount } from '../../src/core/format.js';
import type { DetailTab, Row, TurnDetails } from '../../src/inspector/protocol.js';
import { TextField } from '../kit/controls.js';
import { Empty } from '../kit/empty.js';
import { Tabs } from '../kit/tabs.js';
import { useCall } from '../kit/use-call.js';
import { can, change, host, state } from '../store.js';
import { Blocks } from './blocks.js';
import { Bytes } from './bytes.js';
import { CatchUp } from './catch-up.js';
import { Counters } from './counters.js';
import { Request } from './request.js';
import { Why } from './why.js';

export const DETAIL_TABS: Record<DetailTab, string> = {
  why: 'Why',
  bytes: 'Bytes',
  blocks: 'Blocks',
  counters: 'Counters',
  request: 'Request',
};

const CONTEXT_LINES = 2;
const MOST_CONTEXT_LINES = 512;

/** Names the two turns in view, and takes the number of another to compare with. */
function Against({ row }: { row: Row }): JSX.Element {
  const { base, rows } = state;
  const [typed, setTyped] = useState('');
  const turnOf = (text: string): number | null =>
    rows[Number(text) - 1] && Number(text) - 1 !== row.index ? Number(text) - 1 : null;
  const parent = row.parent === null ? 'none' : String(row.parent + 1);
  function onInput(text: string): void {
    setTyped(text);
    change({ base: turnOf(text), pinned: true });
  }
  return (
    <div class="line against">
      <strong>Turn {row.index + 1}</strong>
      {can('analyse') && row.fidelity !== 'none' && rows.length > 1 ? (
        <>
          <span class="muted">against {base === null && row.parent !== null ? 'its parent' : 'turn'}</span>
          <TextField
            label="Turn to compare with"
            hideLabel
            size={4}
            placeholder={parent}
            value={turnOf(typed) === base ? typed : base === null ? '' : String(base + 1)}
            onInput={onInput}
          />
        </>
      ) : (
        row.parent !== null && <span class="muted">continues turn {parent}</span>
      )}
    </div>
  );
}

function Panel({ row, details, onUnfold }: { row: Row; details: TurnDetails; onUnfold?: () => void }): JSX.Element {
  const { tab } = state;
  if (tab === 'why') return <Why row={row} details={details} onUnfold={onUnfold} />;
  if (tab === 'counters') return <Counters row={row} details={details} />;
  if (details.bodyLength === null) {
    return (
      <Empty title="This source kept no request for this turn">
        Its counters and times still give a verdict. For layers and byte diffs, record the agent through the proxy or
        the hook.
      </Empty>
    );
  }
  const Content = { bytes: Bytes, blocks: Blocks, request: Request }[tab];
  return <Content key={`${details.index} ${details.base}`} details={details} length={details.bodyLength} />;
}

function TurnPane({ row }: { row: Row }): JSX.Element {
  const { base, tab, rows } = state;
  const [unfolded, setUnfolded] = useState({ turn: row.index, context: CONTEXT_LINES });
  const context = unfolded.turn === row.index ? unfolded.context : CONTEXT_LINES;
  const {
    value: details,
    error,
    pending,
  } = useCall(() => host.details(row.index, base, context), [row.index, base, context]);
  const panel = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => panel.current!.scrollTo(0, 0), [details?.index, tab]);

  const counts: Partial<Record<DetailTab, string>> = details?.bodyLength
    ? { blocks: formatCount(details.blockCount), request: formatBytes(details.bodyLength) }
    : {};
  const tabs = (Object.keys(DETAIL_TABS) as DetailTab[]).map((id) => ({
    id,
    label: DETAIL_TABS[id],
    count: counts[id],
  }));
  const unfold = (): void => setUnfolded({ turn: row.index, context: context * 4 });
  return (
    <>
      <div class="detail-bar">
        <Tabs label="Details" panel="detail" tabs={tabs} chosen={tab} onChoose={(tab) => change({ tab })} />
        <CatchUp />
        <Against key={row.index} row={row} />
      </div>
      <div
        id="detail"
        class="detail"
        role="tabpanel"
        aria-labelledby={`tab-${tab}`}
        aria-busy={pending}
        data-turn={details?.index}
        tabIndex={0}
        ref={panel}
      >
        {error && <Empty title="The details could not be loaded">{error}</Empty>}
        {details && (
          <Panel
            row={rows[details.index]!}
            details={details}
            onUnfold={can('analyse') && context < MOST_CONTEXT_LINES ? unfold : undefined}
          />
        )}
      </div>
    </>
  );
}

export function Details(): JSX.Element {
  const row = state.rows[state.selected ?? -1];
  return (
    <section class="details" aria-label="Details of the selected turn">
      {row ? <TurnPane row={row} /> : <Empty title="Select a turn to see why it hit or missed" />}
    </section>
  );
}
