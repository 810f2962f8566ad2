import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

// Every package tests with this file, from its own folder, against the other packages' sources.
export default defineConfig({
  resolve: { alias: { '#testing': fileURLToPath(new URL('tools/testing', import.meta.url)) } },
  ssr: { resolve: { conditions: ['@mw/source'] } },
  test: { include: ['test/**/*.test.ts'], testTimeout: 180_000, hookTimeout: 180_000 },
});
