import { useLayoutEffect, useRef, useState } from 'preact/hooks';

export interface Call<T> {
  /** The newest answer, which stays while the next is on its way. */
  value: T | undefined;
  error: string | undefined;
  pending: boolean;
}

/** Asks the host again when `inputs` change. One call is out at a time, so a held key queues no work. */
export function useCall<T>(call: () => Promise<T>, inputs: unknown[]): Call<T> {
  const [result, setResult] = useState<Call<T>>({ value: undefined, error: undefined, pending: true });
  const queue = useRef<{ next?: () => Promise<T>; busy: boolean }>({ busy: false }).current;

  async function drain(): Promise<void> {
    queue.busy = true;
    for (let next = queue.next; next; next = queue.next) {
      queue.next = undefined;
      const answer = await next().then(
        (value) => ({ value, error: undefined }),
        ({ message }: Error) => ({ value: undefined, error: message }),
      );
      setResult({ ...answer, pending: queue.next !== undefined });
    }
    queue.busy = false;
  }

  useLayoutEffect(() => {
    queue.next = call;
    setResult((last) => (last.pending ? last : { ...last, pending: true }));
    if (!queue.busy) void drain();
  }, inputs);
  return result;
}
