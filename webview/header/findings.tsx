import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { formatTokens, formatUsd, plural, printable } from '../../src/core/format.js';
import type { FindingRow } from '../../src/inspector/protocol.js';
import { useWidth } from '../kit/use-width.js';
import { change, select, state } from '../store.js';

const CARD_WIDTH = 290;

function Card({ finding, share }: { finding: FindingRow; share: number }): JSX.Element {
  const { title, detail, path, deliberate, turns, worst, savesUsd, lostTokens } = finding;
  const at = turns.indexOf(state.selected ?? -1);
  const tokens = `${formatTokens(lostTokens)} tokens`;
  function open(): void {
    change({ filter: '', tab: 'why' });
    select(at < 0 ? worst : turns[(at + 1) % turns.length]!, 'center');
  }
  return (
    <button
      class={`card finding ${deliberate ? 'deliberate' : ''}`}
      aria-current={at >= 0}
      title={[
        title,
        detail,
        !deliberate && savesUsd !== null && `Fixing it saves ${formatUsd(savesUsd)} in a simulated replay`,
      ]
        .filter(Boolean)
        .join('\n')}
      onClick={open}
    >
      <span class="finding-title">
        <span class="clip">{printable(title)}</span>
        <span class={`num ${deliberate ? 'muted' : 'miss'}`}>
          {deliberate || savesUsd === null ? tokens : formatUsd(savesUsd)}
        </span>
      </span>
      <span class="stat-label">
        <span class="clip">
          {turns.length === 1 ? `turn ${worst + 1}` : plural(turns.length, 'turn')} ·{' '}
          {path ? <code>{printable(path)}</code> : printable(detail)}
        </span>
        <span class="num">{deliberate ? 'deliberate' : savesUsd === null ? 'paid again' : 'simulated saving'}</span>
      </span>
      {!deliberate && <span class="finding-share" style={{ width: `${share * 100}%` }} />}
    </button>
  );
}

/** One line of cards, the costliest first, with the rest a click away. */
export function Findings(): JSX.Element {
  const [ref, width] = useWidth();
  const [all, setAll] = useState(false);
  const findings = state.findings.toSorted((a, b) => Number(a.deliberate) - Number(b.deliberate));
  const worth = ({ savesUsd, deliberate }: FindingRow): number => (deliberate ? 0 : Math.max(0, savesUsd ?? 0));
  const total = findings.reduce((sum, finding) => sum + worth(finding), 0);
  const columns = Math.max(1, Math.min(Math.max(findings.length, 2), Math.floor(width / CARD_WIDTH)));
  const hidden = findings.length - columns;
  return (
    <section class="findings" aria-label="Findings, ranked by what fixing each would save" ref={ref}>
      {findings.length > 0 && (
        <div class="cards" style={{ gridTemplateColumns: `repeat(${columns}, minmax(0, 1fr))` }}>
          {findings.slice(0, all ? undefined : columns).map((finding) => (
            <Card key={finding.key} finding={finding} share={total && worth(finding) / total} />
          ))}
        </div>
      )}
      {hidden > 0 && (
        <button class="card link more" aria-expanded={all} onClick={() => setAll(!all)}>
          {all ? 'Fewer' : `+${hidden} more`}
        </button>
      )}
    </section>
  );
}
