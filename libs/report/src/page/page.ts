import { counted } from '@mw/partitioned-store/text';
import type { ReportData } from '../data.js';
import { numberText, timeText } from '../text.js';
import { dashboard, type Card } from './dashboard.js';
import { badge, healthOf } from './health.js';
import { html, type Html } from './html.js';
import { lineage } from './lineage.js';
import { STYLE } from './style.js';
import { tableList, tablePage } from './tables.js';
import { timeline } from './timeline.js';

/** With this policy, even text that was not escaped could run no script and make no request. */
const POLICY =
  "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'";

/** Badges that sum up stale and held tables, checks and rejected rows. */
function statusBadges({ tables }: ReportData): Html[] {
  const checks = tables.flatMap((table) => table.checks);
  const found = (severity: string) =>
    checks.filter((check) => check.violations > 0 && check.severity === severity).length;
  const failed = found('error');
  const warned = found('warn');
  const held = tables.filter((table) => table.held !== undefined);
  const behind = tables.filter(
    (table) =>
      table.kind !== 'orphan' && (!table.stored || (table.plan?.status ?? 'fresh') !== 'fresh'),
  );
  const broken = behind.some((table) => healthOf(table).tone === 'bad');
  const rejects = tables.reduce((total, table) => total + (table.rejects?.count ?? 0), 0);
  const notes = [
    behind.length > 0 &&
      ([`${counted(behind.length, 'table')} out of date`, broken ? 'bad' : 'warn'] as const),
    held.length > 0 && ([`${counted(held.length, 'table')} held back`, 'warn'] as const),
    behind.length === 0 &&
      held.length === 0 &&
      tables.length > 0 &&
      ([`${counted(tables.length, 'table')} up to date`, 'good'] as const),
    checks.length > 0 &&
      ([
        `${numberText(checks.length - failed - warned)} of ${counted(checks.length, 'check')} passed`,
        failed > 0 ? 'bad' : 'good',
      ] as const),
    warned > 0 && ([counted(warned, 'warning'), 'warn'] as const),
    rejects > 0 && ([counted(rejects, 'rejected row'), 'warn'] as const),
  ];
  return notes.flatMap((note) =>
    note ? html`<a href="#tables">${badge({ word: note[0], tone: note[1] })}</a> ` : [],
  );
}

export function page(data: ReportData, cards: readonly Card[]): string {
  const { name, time, timezone, release, branch, tables, errors = [] } = data;
  const published = release === undefined ? 'Nothing is published yet' : `Release ${release}`;
  const shown =
    branch === undefined
      ? published
      : `Branch ${branch}${release ? `, on release ${release}` : ''}`;
  return html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta http-equiv="Content-Security-Policy" content="${POLICY}" />
        <link rel="icon" href="data:," />
        <title>${name}: report</title>
        ${{ markup: `<style>${STYLE}</style>` }}
      </head>
      <body>
        <header>
          <div>
            <div class="top">
              <h1>${name}</h1>
              <div>${statusBadges(data)}</div>
            </div>
            <p>${shown}, as of ${timeText(time, timezone)}</p>
            <nav>
              <a href="#dashboard">Dashboard</a><a href="#lineage">Lineage</a
              ><a href="#tables">Tables</a><a href="#build">Last build</a>
            </nav>
          </div>
        </header>
        <main>
          ${release !== undefined && errors.map(({ message }) => html`<p class="problem">${message}</p>`)}
          <section class="view" id="dashboard">${dashboard(cards)}</section>
          <section class="view" id="lineage">${lineage(tables)}</section>
          <section class="view" id="tables">${tableList(tables)}</section>
          <section class="view" id="build">${timeline(data.lastBuild, timezone)}</section>
          ${tables.map((table) => tablePage(table, tables))}
        </main>
      </body>
    </html>`.markup;
}
