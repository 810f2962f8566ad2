import { defaultClientConditions, defineConfig } from 'vite';

export default defineConfig({
  base: './',
  resolve: { conditions: ['@mw/source', ...defaultClientConditions] },
  server: { host: '127.0.0.1' },
});
