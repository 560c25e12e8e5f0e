import './diff.css';
import type { JSX } from 'preact';
import { plural } from '../../src/core/format.js';
import type { DiffLine, DiffPart } from '../../src/inspector/protocol.js';
import { Icon } from '../kit/icon.js';
import { Captured } from '../kit/text.js';

export const SIGNS = { same: '', removed: '−', added: '+' };

export function Part({ part: [text, changed] }: { part: DiffPart }): JSX.Element {
  if (!changed) return <Captured text={text} />;
  // Dots between words would only be noise; a difference of blanks alone has nothing else to show.
  return (
    <mark>
      <Captured text={text} blanks={text.trim() === ''} />
    </mark>
  );
}

interface Props {
  lines: DiffLine[];
  /** Makes the folds buttons. */
  onUnfold?: () => void;
}

export function Diff({ lines, onUnfold }: Props): JSX.Element {
  return (
    <div class="diff mono">
      {lines.map((line) => {
        if ('lines' in line) {
          const text = plural(line.lines, line.kind === 'fold' ? 'identical line' : 'more differing line');
          return onUnfold ? (
            <button class="diff-fold" title="Show more" onClick={onUnfold}>
              <Icon name="unfold" />
              {text}
            </button>
          ) : (
            <div class="diff-fold">
              <span>⋯</span>
              {text}
            </div>
          );
        }
        return (
          <div class={`diff-${line.kind}`}>
            <span role="img" aria-label={line.kind} aria-hidden={line.kind === 'same'}>
              {SIGNS[line.kind]}
            </span>
            <span>
              {line.parts.map((part) => (
                <Part part={part} />
              ))}
              {line.parts.length === 0 && line.kind !== 'same' && <span class="muted">↵</span>}
            </span>
          </div>
        );
      })}
    </div>
  );
}
