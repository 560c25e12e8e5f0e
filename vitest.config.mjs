import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { defineConfig } from 'vitest/config';

const suites = ['unit', 'proxy', 'cli', 'engine', 'browser', 'editor'];

// Code that runs inside a test's own process must not touch the developer's recordings or recorder.
const env = { WARMTRACE_HOME: join(tmpdir(), `warmtrace-tests-${process.pid}`) };

export default defineConfig({
  test: {
    projects: suites.map((name) => ({
      test: { name, env, include: [`test/${name}/**/*.test.ts`], testTimeout: 60_000, hookTimeout: 180_000 },
    })),
  },
});
