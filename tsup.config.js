import { readFileSync } from 'node:fs';
import { defineConfig } from 'tsup';

// Every package builds with this file, from its own folder. Its exports name its entries.
const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
const entries = Object.values(manifest.exports ?? {}).map((entry) => entry['@mw/source']);
const isLibrary = entries.length > 0;

export default defineConfig({
  entry: isLibrary ? entries : ['src/main.ts'],
  format: 'esm',
  target: 'node20',
  clean: true,
  removeNodeProtocol: false,
  dts: isLibrary && { compilerOptions: { customConditions: [] } },
});
