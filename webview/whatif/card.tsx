import type { ComponentChildren, JSX } from 'preact';

interface CardProps {
  title: string;
  /** Shown beside the title. */
  controls?: ComponentChildren;
  /** It shows what happened, with at most a line fitted to it. */
  measured?: boolean;
  children: ComponentChildren;
}

export function Card({ title, controls, measured, children }: CardProps): JSX.Element {
  return (
    <section class="card" aria-label={title}>
      <header>
        <div class="line">
          <h3>{title}</h3>
          <span class="badge">{measured ? 'measured, with a fit' : 'simulated'}</span>
        </div>
        {controls}
      </header>
      {children}
    </section>
  );
}
