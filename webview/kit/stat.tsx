import type { ComponentChildren, JSX } from 'preact';

interface Props {
  value: ComponentChildren;
  label: ComponentChildren;
  tone?: 'hit' | 'miss' | 'warn';
  title?: string;
}

export function Stat({ value, label, tone, title }: Props): JSX.Element {
  return (
    <div class="stat" title={title}>
      <div class={`stat-value ${tone ?? ''}`}>{value}</div>
      <div class="stat-label">{label}</div>
    </div>
  );
}
