/** The last build, with a bar for the time that each table took. */
import { durationText } from '@mw/partitioned-store/text';
import type { Timeline } from '../data.js';
import { timeText } from '../text.js';
import { html, tableLink, type Html } from './html.js';

export function timeline(build: Timeline | undefined, timezone: string): Html {
  if (!build) return html`<p class="card note">No build has been recorded yet.</p>`;
  const share = (ms: number) => `${((100 * ms) / Math.max(1, build.ms)).toFixed(2)}%`;
  const steps = build.steps
    .toSorted((a, b) => a.startMs - b.startMs)
    .map(
      ({ table, status, startMs, ms, reason }) =>
        html`<li title="${reason}">
          ${tableLink(table)}
          <span class="track"
            ><span class="${status}" style="margin-left:${share(startMs)};width:${share(ms)}"></span
          ></span>
          <span class="time">${status === 'built' ? durationText(ms) : status}</span>
          ${status !== 'built' && html`<span class="why">${reason}</span>`}
        </li>`,
    );
  return html`<div class="card">
    <h2>Last build</h2>
    <p>
      The last build that had work began on ${timeText(build.started, timezone)} and took
      ${durationText(build.ms)}. Tables that were up to date are left out.
    </p>
    <ol class="timeline">
      ${steps}
    </ol>
  </div>`;
}
