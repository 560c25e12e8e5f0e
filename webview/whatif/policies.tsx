import type { JSX } from 'preact';
import { formatShare } from '../../src/core/format.js';
import type { WhatIf } from '../../src/inspector/protocol-whatif.js';

export function Policies({ policies, skipped, recommendation, cumulative }: WhatIf): JSX.Element {
  const largest = policies.at(-1)!.amount || 1;
  const actual = policies.find(({ id }) => id === 'as-ran')!.amount;
  return (
    <>
      <table class="grid policies">
        <thead>
          <tr>
            <th scope="col">Policy</th>
            <td class="size" />
            <th scope="col" class="num">
              {cumulative.unit === 'usd' ? 'Cost' : 'Computed'}
            </th>
            <th scope="col" class="num">
              Change
            </th>
            <th scope="col" class="num share">
              Read
            </th>
          </tr>
        </thead>
        <tbody>
          {policies.map((policy) => {
            const role = policy.id === recommendation.policy ? 'recommended' : policy.id === 'as-ran' ? 'actual' : '';
            const tone = policy.change === 'same' ? 'muted' : policy.amount < actual ? 'hit' : 'miss';
            return (
              <tr key={policy.id} class={role}>
                <th scope="row">
                  <span class="name">{policy.title}</span>{' '}
                  {role === 'recommended' && <span class="badge hit">recommended</span>}{' '}
                  <span class="explanation muted">{policy.detail}</span>
                </th>
                <td class="size" aria-hidden="true">
                  <span style={{ width: `${(100 * policy.amount) / largest}%` }} />
                </td>
                <td class="num">{policy.figure}</td>
                <td class={`num ${tone}`}>{policy.change}</td>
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
