import { quietly } from './handover.js';

/** Has `listener` see each call of a method before the method does. It can change neither arguments nor result. */
export function tap<T extends object>(owner: T, name: keyof T, listener: (this: T, ...args: never[]) => unknown): void {
  const value = new Proxy(owner[name] as (...args: unknown[]) => unknown, {
    apply(method, self: T, args: never[]) {
      quietly(() => listener.apply(self, args));
      return method.apply(self, args);
    },
  });
  Object.defineProperty(owner, name, { value, writable: true, configurable: true });
}
