/** Which of a model's checks are due, and the record of how they came out. */
import type { FileSet, PartitionKey } from '@mw/partitioned-store';
import type { Check } from './check.js';
import type { Foreseen } from './options.js';
import { isLocal, type Checked, type CheckRun } from './run-checks.js';
import { includes, listed } from './scope.js';
import { see, type CheckRecord } from './state.js';
import { fingerprintOf } from './statement.js';

type Records = Readonly<Record<string, CheckRecord>>;
type Tables = ReadonlyMap<string, Foreseen>;

function against(check: Check, referenced: Tables): string | undefined {
  const target = check.kind === 'references' ? referenced.get(check.table) : undefined;
  return target && fingerprintOf(see(target));
}

/** Whether a check has yet to see the table as it stands. */
export function isDue(check: Check, records: Records, referenced: Tables): boolean {
  const record = records[check.key];
  return !record || record.against !== against(check, referenced);
}

/** A check that has run before needs only the partitions that changed, if they stand alone. */
export function dueChecks(
  checks: readonly Check[],
  records: Records,
  table: FileSet,
  changed: readonly PartitionKey[],
  referenced: Tables,
): CheckRun[] {
  const some = listed(changed);
  return checks.flatMap((check): CheckRun[] => {
    if (isDue(check, records, referenced)) return [{ check, scope: 'all' }];
    return changed.length === 0 ? [] : [{ check, scope: isLocal(check, table) ? some : 'all' }];
  });
}

/** The records of `checks`, after some of them have run. */
export function recordChecks(
  checks: readonly Check[],
  before: Records,
  ran: readonly Checked[],
  referenced: Tables,
): Records {
  const records = new Map(
    checks.flatMap(({ key }) => (before[key] ? [[key, before[key]] as const] : [])),
  );
  for (const { check, scope, byPartition } of ran) {
    const rerun = includes(scope);
    const earlier = before[check.key]?.violations.filter(([key]) => !rerun(key)) ?? [];
    records.set(check.key, {
      against: against(check, referenced),
      violations: [...earlier, ...byPartition].sort(),
    });
  }
  return Object.fromEntries(records);
}
