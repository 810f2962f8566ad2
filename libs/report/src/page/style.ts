/**
 * The page has no script. `:target` chooses the view, and `:has` highlights a table's neighbours in
 * the graph.
 */
export const STYLE = `
:root { --ink: #1c2433; --muted: #5b6577; --rule: #e1e5ec; --accent: #2c5cc5; --line: #b9c1cf; color-scheme: light; }
.good { --tone: #17734a; --tint: #e3f5ec; } .warn { --tone: #965507; --tint: #fdf0dc; }
.bad { --tone: #b3243c; --tint: #fde8ec; } .idle { --tone: #5b6577; --tint: #eceff4; }
* { box-sizing: border-box; }
body { margin: 0; background: #f4f6fa; color: var(--ink); font: 15px/1.5 system-ui, 'Segoe UI', Helvetica, Arial, sans-serif; }
a { color: var(--accent); text-decoration: none; } a:hover { text-decoration: underline; }
header { background: #fff; border-bottom: 1px solid var(--rule); }
header > div, main { max-width: 1240px; margin: 0 auto; padding: 24px 24px 0; } main { padding-bottom: 48px; }
h1 { margin: 0; font-size: 26px; line-height: 1.25; overflow-wrap: anywhere; }
h2, h3 { margin: 0 0 2px; font-size: 16px; overflow-wrap: anywhere; } h3 { margin-bottom: 8px; font-size: 15px; }
p { margin: 0 0 12px; color: var(--muted); font-size: 13.5px; overflow-wrap: anywhere; }
.top { display: flex; flex-wrap: wrap; gap: 0 24px; justify-content: space-between; align-items: baseline; }
nav { display: flex; gap: 24px; overflow-x: auto; }
nav a { padding: 10px 0; border-bottom: 2px solid transparent; color: var(--muted); white-space: nowrap; font-weight: 500; }
nav a:hover { color: var(--ink); text-decoration: none; }
.view { display: none; scroll-margin-top: 100vh; }
.view:target, main:not(:has(.view:target)) #dashboard { display: block; }
body:not(:has(.view:not(#dashboard):target)) nav [href='#dashboard'], body:has(#lineage:target) nav [href='#lineage'],
body:has([id^='table']:target) nav [href='#tables'], body:has(#build:target) nav [href='#build'] { color: var(--ink); border-color: var(--accent); }
.cards { display: flex; flex-wrap: wrap; gap: 16px; }
.card { flex: 1 1 min(100%, 460px); min-width: 0; margin: 0; padding: 18px 20px; background: #fff; border: 1px solid var(--rule); border-radius: 10px; break-inside: avoid; }
.card.wide { flex-basis: 100%; }
.plot svg { display: block; width: 100%; max-width: 640px; height: auto; }
.figures { display: flex; flex-wrap: wrap; gap: 12px 36px; margin: 12px 0 0; } figure .figures { justify-content: space-between; }
dt { color: var(--muted); font-size: 13px; } dd { margin: 0; font-size: 22px; font-weight: 600; overflow-wrap: anywhere; }
.badge { padding: 2px 9px; border-radius: 99px; background: var(--tint); color: var(--tone); font-size: 12px; font-weight: 600; white-space: nowrap; vertical-align: 1px; }
.scroll { overflow: auto; } figure .scroll { max-height: 480px; } .scroll + p { margin: 12px 0 0; }
table { width: 100%; border-collapse: collapse; font-size: 13.5px; }
th, td { padding: 6px 16px 6px 0; border-bottom: 1px solid var(--rule); text-align: left; vertical-align: top; }
th { position: sticky; top: 0; background: #fff; color: var(--muted); font-weight: 500; white-space: nowrap; }
tbody tr:last-child td { border: 0; } .number { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap; }
summary { margin-top: 6px; color: var(--muted); font-size: 13px; cursor: pointer; }
code, pre { font: 13px/1.55 ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace; }
pre { margin: 0; padding: 14px; overflow: auto; background: #f7f8fb; border-radius: 6px; }
.problem, .notice { margin: 12px 0; padding: 10px 14px; border-radius: 6px; background: #fdf0dc; color: #6d3f06; }
.problem { background: #fde8ec; color: #8f1c30; white-space: pre-wrap; }
.checks, .timeline { margin: 0; padding: 0; list-style: none; font-size: 13.5px; } .checks li { padding: 4px 0; }
.graph { display: block; width: 100%; margin: 0 auto; } .graph:has(.node:is(:hover, :focus-visible)) { --fade: 0.18; }
.band { fill: #f4f6fa; } .layer { fill: var(--muted); font-size: 13px; font-weight: 600; }
.edge { fill: none; stroke: var(--line); stroke-width: 1.2; opacity: var(--fade, 0.9); } .edge.far { stroke-dasharray: 3 4; opacity: var(--fade, 0.4); }
.node { opacity: var(--fade, 1); } a.node:hover { text-decoration: none; } .node rect { fill: #fff; stroke: var(--line); } .node circle { fill: var(--tone); }
.node:not(.good) rect { fill: var(--tint); } .node text { fill: var(--ink); font-size: 12.5px; } .node .small { fill: var(--muted); font-size: 10.5px; }
.partitions { display: block; width: 100%; height: 110px; fill: #3567d6; } .partitions .stale { fill: #e8862a; }
.ends { display: flex; justify-content: space-between; color: var(--muted); font-size: 12px; }
.timeline li { display: grid; grid-template-columns: minmax(0, min(270px, 45%)) 1fr 64px; gap: 0 12px; align-items: center; padding: 2px 0; }
.timeline a { overflow: hidden; text-overflow: ellipsis; } .time { color: var(--muted); text-align: right; } .why { grid-column: 1 / -1; color: var(--muted); }
.track { background: #f4f6fa; overflow: hidden; } .track span { display: block; min-width: 2px; height: 14px; border-radius: 2px; background: #3567d6; }
.track .failed { background: #d6455d; } .track .skipped { background: #e8862a; }
@media (max-width: 600px) { header > div, main { padding-inline: 12px; } .card { padding: 14px; } nav { gap: 16px; } }
@media print { body { background: none; } nav, details:not([open]) { display: none; } figure .scroll { max-height: none; } }
`;
