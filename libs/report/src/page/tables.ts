/** The list of tables, and a page for each. */
import { counted, displayJson, sizeText } from '@mw/partitioned-store/text';
import type { Partition, ReportCheck, ReportTable } from '../data.js';
import { numberText } from '../text.js';
import { badge, healthOf } from './health.js';
import { figures, grid, html, labelled, tableLink, type Html } from './html.js';

const PARTITIONS_NAMED = 40;

const partitionText = (key: Partition) => key ?? 'NULL';

export function tableList(tables: readonly ReportTable[]): Html {
  const head = [
    ...labelled('Table', 'State'),
    ...['Rows', 'Size'].map((label) => ({ label, numeric: true })),
    ...labelled('Description'),
  ];
  const rows = tables.map((table) => {
    const { name, stored, description } = table;
    return [
      tableLink(name),
      badge(healthOf(table)),
      stored && numberText(stored.rows),
      stored && sizeText(stored.bytes),
      description,
    ];
  });
  return html`<div class="card">
    <h2>Tables</h2>
    ${grid(head, rows)}
  </div>`;
}

const card = (title: string, body: Html | false | undefined, wide = false) =>
  body &&
  html`<div class="card ${wide && 'wide'}">
    <h3>${title}</h3>
    ${body}
  </div>`;

export function tablePage(table: ReportTable, all: readonly ReportTable[]): Html {
  const { name, kind, description, stored, columns, code, rejects } = table;
  const facts: [string, string][] = [['Kind', kind]];
  if (stored) facts.push(['Rows', numberText(stored.rows)], ['Size', sizeText(stored.bytes)]);
  if (stored?.partitionBy)
    facts.push([`Partitions, by ${stored.partitionBy}`, numberText(stored.partitions.length)]);
  const columnRows = columns.map((column) => [
    html`<code>${column.name}</code>`,
    `${column.type.toLowerCase().replaceAll(' with time zone', '')}${column.nullable ? '' : ', not null'}`,
    column.description,
  ]);
  const rejected =
    rejects &&
    html`<p>
        ${counted(rejects.count, 'row')} could not be
        loaded${rejects.count > rejects.rows.length && `. These are the first ${rejects.rows.length}`}.
      </p>
      ${
        rejects.count > 0 &&
        grid(
          labelled(...rejects.columns.map((column) => column.name)),
          rejects.rows.map((row) => row.map((cell) => cell ?? '')),
        )
      }`;
  return html`<section class="view" id="table-${name}">
    <div class="cards">
      <div class="card wide">
        <h2>${name} ${badge(healthOf(table))}</h2>
        ${description && html`<p>${description}</p>`}${figures(facts)}${heldNotice(table)}${pending(table)}
      </div>
      ${card('Made from, and used by', neighbours(table, all))}
      ${card('Rows in each partition', partitionBars(table))}
      ${card('Columns', columns.length > 0 && grid(labelled('Column', 'Type', 'Description'), columnRows), true)}
      ${card(
        'Checks',
        table.checks.length > 0 &&
          html`<ul class="checks">
            ${table.checks.map(checkItem)}
          </ul>`,
        true,
      )}
      ${card('Rejects', rejected, true)}
      ${card(code?.file ?? '', code && html`<pre tabindex="0">${code.text}</pre>`, true)}
    </div>
  </section>`;
}

function heldNotice({ held }: ReportTable): Html | undefined {
  if (held === undefined) return undefined;
  return html`<p class="notice">Its newest changes are held back, because ${held}</p>`;
}

function pending({ plan }: ReportTable): Html | undefined {
  if (!plan || plan.status === 'fresh') return undefined;
  const { status, computed, reason } = plan;
  if (status === 'failed') return html`<p class="problem">${reason}</p>`;
  const more = computed.length - PARTITIONS_NAMED;
  const named =
    computed.slice(0, PARTITIONS_NAMED).map(partitionText).join(', ') +
    (more > 0 ? ` and ${more} more` : '');
  return html`<p class="notice">
    ${status === 'stale' ? 'Stale' : 'Blocked'}: ${reason}.
    ${computed.length > 0 && `The next build computes ${computed[0] === '*' ? 'the whole table' : named}.`}
  </p>`;
}

function neighbours({ name, inputs, plan }: ReportTable, all: readonly ReportTable[]): Html {
  const reachOn = (input: string) => {
    const found = plan?.reach?.find((each) => each.input === input);
    return found && `${found.reach}${found.because ? ` (${found.because})` : ''}`;
  };
  const readers = all.filter((other) => other.inputs.includes(name));
  return html`${
      inputs.length > 0 &&
      grid(
        labelled('Input', 'Rows that it reads'),
        inputs.map((input) => [tableLink(input), reachOn(input)]),
      )
    }
    <p>
      ${readers.length === 0 ? 'No table reads it.' : ['Used by ', readers.map((other, n) => [n > 0 && ', ', tableLink(other.name)])]}
    </p>`;
}

function partitionBars({ stored, plan }: ReportTable): Html | undefined {
  if (!stored?.partitions.length) return undefined;
  const { partitions, partitionRows } = stored;
  const stale = new Set(plan?.computed);
  const most = partitionRows.reduce<number>((greatest, rows = 0) => Math.max(greatest, rows), 1);
  const bars = partitions.map((key, n) => {
    const rows = partitionRows[n] ?? 0;
    const height = (100 * rows) / most;
    return html`<rect
      class="${stale.has(key) && 'stale'}"
      x="${n + 0.1}"
      y="${(100 - height).toFixed(1)}"
      width="0.8"
      height="${height.toFixed(1)}"
      ><title>
        ${partitionText(key)}: ${counted(rows, 'row')}${stale.has(key) && ', stale'}
      </title></rect
    >`;
  });
  return html`<p>
      The largest has
      ${counted(most, 'row')}.${partitions.some((key) => stale.has(key)) && ' The orange ones are stale.'}
    </p>
    <svg
      class="partitions"
      role="img"
      aria-label="Rows in each partition"
      viewBox="0 0 ${partitions.length} 100"
      preserveAspectRatio="none"
    >
      ${bars}
    </svg>
    <div class="ends">
      <span>${partitionText(partitions[0] ?? null)}</span
      ><span>${partitions.length > 1 && partitionText(partitions.at(-1) ?? null)}</span>
    </div>`;
}

function checkItem({ name, severity, violations, rows, whole }: ReportCheck): Html {
  if (violations === 0) return html`<li>${badge({ word: 'passed', tone: 'good' })} ${name}</li>`;
  const text = (value: unknown) =>
    typeof value === 'string' || typeof value === 'number' || typeof value === 'bigint'
      ? String(value)
      : displayJson(value);
  const state = badge(
    severity === 'warn' ? { word: 'warning', tone: 'warn' } : { word: 'failed', tone: 'bad' },
  );
  if (whole) return html`<li>${state} ${name}</li>`;
  return html`<li>
    ${state} ${name}: ${counted(violations, 'row')}
    ${grid(
      labelled(...Object.keys(rows[0] ?? {})),
      rows.map((row) => Object.values(row).map(text)),
    )}
  </li>`;
}
