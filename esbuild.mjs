import { rmSync } from 'node:fs';
import { build, context } from 'esbuild';

const watch = process.argv.includes('--watch');
const shared = { bundle: true, outdir: 'dist', minify: !watch, sourcemap: watch, logLevel: 'warning' };
const node = { ...shared, platform: 'node', target: 'node20', mainFields: ['module', 'main'] };

const bundles = [
  {
    ...node,
    // Split, so that a command loads only its own code.
    entryPoints: { cli: 'src/cli/main.ts', worker: 'src/inspector/worker/main.ts' },
    format: 'esm',
    splitting: true,
    chunkNames: 'chunks/[name]-[hash]',
    // Bundled CommonJS libraries call require() for Node's own modules.
    banner: {
      js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
    },
  },
  {
    ...node,
    // One file each: the recorder and the hook are copied to a folder that outlives the extension.
    entryPoints: {
      extension: 'src/extension/main.ts',
      recorder: 'src/capture/recorder/main.ts',
      hook: 'src/capture/hook/main.ts',
    },
    format: 'cjs',
    outExtension: { '.js': '.cjs' },
    external: ['vscode'],
  },
  {
    ...shared,
    entryPoints: { webview: 'webview/main.tsx' },
    format: 'iife',
    target: 'chrome120',
    loader: { '.svg': 'text' },
  },
];

rmSync('dist', { recursive: true, force: true });
if (watch) {
  const contexts = await Promise.all(bundles.map((bundle) => context(bundle)));
  await Promise.all(contexts.map((one) => one.rebuild()));
  await Promise.all(contexts.map((one) => one.watch()));
  console.log('Watching for changes');
} else {
  await Promise.all(bundles.map((bundle) => build(bundle)));
}
