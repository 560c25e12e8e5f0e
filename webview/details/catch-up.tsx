import type { JSX } from 'preact';
import { printable } from '../../src/core/format.js';
import { Button } from '../kit/controls.js';
import { follow, isLive, select, state } from '../store.js';

/** Offers the way back to the newest turn, or to a miss that came while the user looked elsewhere. */
export function CatchUp(): JSX.Element {
  const { unseenMiss, rows, selected, pinned, scrollTop } = state;
  const shown = rows[selected ?? -1];
  function content(): JSX.Element | false {
    if (unseenMiss !== null) {
      return (
        <Button primary onClick={() => select(unseenMiss)}>
          New miss at turn {unseenMiss + 1}: {printable(rows[unseenMiss]!.label)}
        </Button>
      );
    }
    if (!isLive()) return false;
    if (pinned || scrollTop !== null)
      return (
        <Button icon="end" onClick={follow}>
          Follow
        </Button>
      );
    return (
      shown?.verdict === 'miss' && (
        <span class="unseen">
          Turn {shown.index + 1} missed: {printable(shown.label)}
        </span>
      )
    );
  }
  return (
    <div class="push" role="status">
      {content()}
    </div>
  );
}
