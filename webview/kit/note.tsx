import type { ComponentChildren, JSX } from 'preact';
import { Icon } from './icon.js';

interface Props {
  kind: 'info' | 'warning' | 'error' | 'fix';
  children: ComponentChildren;
}

export function Note({ kind, children }: Props): JSX.Element {
  return (
    <div class={`note note-${kind}`} role={kind === 'error' ? 'alert' : undefined}>
      <Icon name={kind} />
      <div>{children}</div>
    </div>
  );
}
