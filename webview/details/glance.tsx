import type { JSX } from 'preact';
import type { ChangeDetail, DiffPart } from '../../src/inspector/protocol.js';
import { ChangePlace } from './change-place.js';
import { Part, SIGNS } from './diff.js';

const LEAD_CHARACTERS = 17;

/** A line from just in front of its first difference. */
function fromDifference(parts: DiffPart[]): DiffPart[] {
  const [first, ...rest] = parts;
  const lead = [...(first?.[0] ?? '')];
  if (rest.length === 0 || first![1] || lead.length <= LEAD_CHARACTERS) return parts;
  return [[`…${lead.slice(-LEAD_CHARACTERS).join('')}`, false], ...rest];
}

/** A change in one line, for a pane that is too short to show its diff, as it is above an open terminal. */
export function Glance({ change }: { change: ChangeDetail }): JSX.Element {
  const side = (kind: 'removed' | 'added'): JSX.Element | null => {
    const line = change.diff.find((one) => one.kind === kind);
    if (!line || !('parts' in line)) return null;
    return (
      <span class={`diff-${kind} mono clip`}>
        <span>{SIGNS[kind]} </span>
        {fromDifference(line.parts).map((part) => (
          <Part part={part} />
        ))}
      </span>
    );
  };
  return (
    <div class="glance" aria-hidden="true">
      <span class="muted">
        <ChangePlace change={change} />
      </span>
      {side('removed')}
      {side('added')}
    </div>
  );
}
