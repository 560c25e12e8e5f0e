import { defineConfig } from 'vitest/config';

const suites = ['unit', 'proxy', 'cli', 'engine', 'browser', 'editor'];

export default defineConfig({
  test: {
    projects: suites.map((name) => ({
      test: { name, include: [`test/${name}/**/*.test.ts`], testTimeout: 60_000, hookTimeout: 180_000 },
    })),
  },
});
