import type { JSX } from 'preact';
import { formatShare, formatTokens, formatUsd } from '../../src/core/format.js';
import type { PolicyResult, WhatIf } from '../../src/inspector/protocol-whatif.js';

function Difference({ savesUsd }: PolicyResult): JSX.Element {
  if (!savesUsd) return <span class="muted">{savesUsd === null ? '' : 'same'}</span>;
  return savesUsd > 0 ? (
    <span class="hit">{formatUsd(-savesUsd)}</span>
  ) : (
    <span class="miss">+{formatUsd(-savesUsd)}</span>
  );
}

export function Policies({ policies, skipped, recommendation, cumulative }: WhatIf): JSX.Element {
  const priced = cumulative.unit === 'usd';
  const computed = (policy: PolicyResult): number => policy.promptTokens - policy.readTokens;
  const size = (policy: PolicyResult): number => (priced ? (policy.costUsd ?? 0) : computed(policy));
  const largest = Math.max(...policies.map(size)) || 1;
  return (
    <>
      <table class="grid policies">
        <thead>
          <tr>
            <th scope="col">Policy</th>
            <td class="size" />
            <th scope="col" class="num">
              {priced ? 'Cost' : 'Computed'}
            </th>
            <th scope="col" class="num">
              {priced && 'Change'}
            </th>
            <th scope="col" class="num share">
              Read
            </th>
          </tr>
        </thead>
        <tbody>
          {policies.map((policy) => {
            const role = policy.id === recommendation.policy ? 'recommended' : policy.id === 'as-ran' ? 'actual' : '';
            return (
              <tr key={policy.id} class={role}>
                <th scope="row">
                  <span class="name">{policy.title}</span>{' '}
                  {role === 'recommended' && <span class="badge hit">recommended</span>}
                  <span class="detail muted">{policy.detail}</span>
                </th>
                <td class="size" aria-hidden="true">
                  <span style={{ width: `${(100 * size(policy)) / largest}%` }} />
                </td>
                <td class="num">{priced ? formatUsd(policy.costUsd) : formatTokens(computed(policy))}</td>
                <td class="num">{policy.id !== 'as-ran' && <Difference {...policy} />}</td>
                <td class="num share">{formatShare(policy.readTokens / policy.promptTokens)}</td>
              </tr>
            );
          })}
        </tbody>
      </table>
      {skipped.map(({ titles, reason }) => (
        <p key={reason} class="muted aside">
          Not simulated: {titles.join('; ')}. {reason}
        </p>
      ))}
    </>
  );
}
