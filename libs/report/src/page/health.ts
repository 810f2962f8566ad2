/** A table's state in a word or two. If several states apply, the worst is shown. */
import type { ReportTable } from '../data.js';
import { html, type Html } from './html.js';

export type Tone = 'good' | 'warn' | 'bad' | 'idle';

export function healthOf({ checks, plan, stored, kind, held }: ReportTable): {
  word: string;
  tone: Tone;
} {
  const found = checks.filter(({ violations }) => violations > 0);
  if (plan?.status === 'failed') return { word: 'broken', tone: 'bad' };
  if (found.some(({ severity }) => severity === 'error'))
    return { word: 'fails a check', tone: 'bad' };
  if (held !== undefined) return { word: 'held back', tone: 'warn' };
  if (!stored) return { word: 'not built', tone: 'idle' };
  if (kind === 'orphan') return { word: 'no longer made', tone: 'idle' };
  if (plan && plan.status !== 'fresh')
    return { word: plan.status === 'skipped' ? 'blocked' : plan.status, tone: 'warn' };
  return found.length > 0
    ? { word: 'warnings', tone: 'warn' }
    : { word: 'up to date', tone: 'good' };
}

export const badge = ({ word, tone }: { word: string; tone: Tone }): Html =>
  html`<span class="badge ${tone}">${word}</span>`;
