import './compare.css';
import type { JSX } from 'preact';
import { formatCount, formatUsd, plural } from '../../src/core/format.js';
import type { ComparedFinding, Comparison, FindingCost, Measure } from '../../src/inspector/protocol-compare.js';
import { Diff } from '../details/diff.js';
import { Icon } from '../kit/icon.js';
import { Captured } from '../kit/text.js';
import { LAYER_NAMES } from '../words.js';
import { Runs } from './runs.js';

const TONES = { better: 'hit', worse: 'miss', gone: 'hit', new: 'miss', remains: 'warn' };

function MeasureCard({ measure: { label, before, after, difference, trend } }: { measure: Measure }): JSX.Element {
  return (
    <div class="card">
      <div class="stat-label">{label}</div>
      <div class="compare-values">
        <span class="muted">{before}</span>
        <span class="muted" role="img" aria-label="then">
          →
        </span>
        <span class="stat-value">{after}</span>
      </div>
      <div class={`stat-label ${trend ? TONES[trend] : ''}`}>
        {trend && <Icon name={trend === 'better' ? 'check' : 'warning'} />} {difference || 'not known'}
        {trend && `, ${trend}`}
      </div>
    </div>
  );
}

function Cost({ cost }: { cost: FindingCost | null }): JSX.Element {
  if (!cost) return <td class="num muted">–</td>;
  return (
    <td class="num">
      {cost.savesUsd !== null && <div>{formatUsd(cost.savesUsd)}</div>}
      <div class="stat-label">{plural(cost.turns, 'turn')}</div>
    </td>
  );
}

function Findings({ findings }: { findings: ComparedFinding[] }): JSX.Element {
  if (findings.length === 0) return <p class="muted">Neither run has a finding.</p>;
  return (
    <table class="grid compare-findings">
      <thead>
        <tr>
          <th colSpan={2}>Finding, with what fixing it saves</th>
          <th class="num">Before</th>
          <th class="num">After</th>
        </tr>
      </thead>
      <tbody>
        {findings.map(({ state, title, path, cause, before, after }) => (
          <tr>
            <td>
              <span class={`badge ${TONES[state]}`}>{state}</span>
            </td>
            <td>
              <Captured text={title} />
              <div class="stat-label mono">
                <Captured text={path ?? cause} />
              </div>
            </td>
            <Cost cost={before} />
            <Cost cost={after} />
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Parting({ parting: { sentence, change } }: Pick<Comparison, 'parting'>): JSX.Element {
  return (
    <>
      <p>
        <Captured text={sentence} />
      </p>
      {change && (
        <>
          <p class="muted">
            <code>
              <Captured text={change.path} />
            </code>
            {change.offset !== null && ` · byte ${formatCount(change.offset)}`} · L{change.layer}{' '}
            {LAYER_NAMES[change.layer]} · {plural(change.tokens, 'token')} in the later prompt
          </p>
          <Diff lines={change.diff} />
        </>
      )}
    </>
  );
}

interface Props {
  comparison: Comparison;
  beforeTitle: string;
  afterTitle: string;
}

export function Compare({ comparison, beforeTitle, afterTitle }: Props): JSX.Element {
  return (
    <div class="compare">
      <section class="compare-measures" aria-label="Before and after">
        {comparison.measures.map((measure) => (
          <MeasureCard measure={measure} />
        ))}
      </section>
      <Runs comparison={comparison} titles={{ before: beforeTitle, after: afterTitle }} />
      <div class="compare-pair">
        <section class="stack">
          <h3>Findings</h3>
          <Findings findings={comparison.findings} />
        </section>
        <section class="stack">
          <h3>Where the first prompts part</h3>
          <Parting parting={comparison.parting} />
        </section>
      </div>
    </div>
  );
}
