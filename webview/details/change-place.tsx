import type { JSX } from 'preact';
import { formatCount } from '../../src/core/format.js';
import type { ChangeDetail } from '../../src/inspector/protocol.js';
import { Captured } from '../kit/text.js';

export function ChangePlace({ change: { path, offset } }: { change: ChangeDetail }): JSX.Element {
  return (
    <>
      <code>
        <Captured text={path} />
      </code>
      {offset !== null && ` · byte ${formatCount(offset)}`}
    </>
  );
}
