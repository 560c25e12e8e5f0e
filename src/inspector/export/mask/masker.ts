import type { Exchange } from '../../../core/exchange.js';

/** Masks one session. It is given the exchanges in order. */
export interface Masker {
  exchange(exchange: Exchange): Exchange;
  /** Captured text outside the bodies, such as a title. */
  label(text: string): string;
  /** What was masked, as a sentence. */
  report(): string;
}

/** Rewrites the captured text that an exchange holds beside its bodies. */
export function mapLabels(exchange: Exchange, label: (text: string) => string): Exchange {
  const { logged, problem } = exchange;
  return {
    ...exchange,
    problem: problem && label(problem),
    logged: logged && {
      ...logged,
      threadName: logged.threadName && label(logged.threadName),
      toolCalls: logged.toolCalls?.map(({ name, detail }) => ({ name: label(name), detail: detail && label(detail) })),
    },
  };
}
