import type { JSX } from 'preact';
import { printable } from '../../src/core/format.js';
import type { Row } from '../../src/inspector/protocol.js';
import { Icon, type IconName } from '../kit/icon.js';

/** Each outcome has a shape of its own as well as a colour. */
export function markOf({ verdict, deliberate, outcome, prewarm }: Row): { icon: IconName; tone: string } {
  if (deliberate) return { icon: 'fold', tone: 'warn' };
  if (verdict === 'miss') return { icon: 'close', tone: 'miss' };
  if (outcome !== 'complete') return { icon: outcome === 'aborted' ? 'stopped' : 'warning', tone: 'warn' };
  if (prewarm) return { icon: 'flame', tone: 'warn' };
  return verdict === 'hit' ? { icon: 'check', tone: 'hit' } : { icon: verdict, tone: 'muted' };
}

export function Verdict({ row }: { row: Row }): JSX.Element {
  const { icon, tone } = markOf(row);
  const label = printable(row.label);
  const tags = [row.retry && 'retry', row.prewarm && 'pre-warm'].filter((tag) => tag && !label.includes(tag));
  return (
    <>
      <span class={tone}>
        <Icon name={icon} />
      </span>
      {row.verdict === 'miss' && <span class="unseen">miss:</span>}
      <span class={`clip ${tone === 'hit' ? '' : tone}`} title={label}>
        {label}
      </span>
      {row.changeCount > 1 && (
        <span class="muted" title="More changes in this turn">
          +{row.changeCount - 1}
        </span>
      )}
      {tags.map((tag) => (
        <span class="badge">{tag}</span>
      ))}
    </>
  );
}
