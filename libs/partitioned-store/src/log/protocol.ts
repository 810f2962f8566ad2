/**
 * Which Delta features are supported. A table that needs any other is refused, with the feature's
 * name.
 */
import { MwError } from '../errors.js';
import { leavesOf, type Shape } from '../types/schema.js';
import type { Metadata, Protocol } from './actions.js';

interface Versioned {
  readonly dir: string;
  readonly protocol: Protocol;
  readonly metadata: Metadata;
}

const never = () => false;
const marked = (key: string) => (metadata: Metadata) => metadata.schemaString.includes(`"${key}`);
const statedMapping = ({ configuration }: Metadata) =>
  configuration['delta.columnMapping.mode']?.toLowerCase() ?? 'none';

const READER_FEATURES = new Set([
  'columnMapping',
  'deletionVectors',
  'timestampNtz',
  'v2Checkpoint',
  'vacuumProtocolCheck',
]);

/**
 * The known writer features. Each has a test of whether a table uses it in a way that is not
 * supported.
 */
const WRITER_FEATURES = new Map<string, (metadata: Metadata) => boolean>([
  ['columnMapping', (metadata) => statedMapping(metadata) !== 'none'],
  ['timestampNtz', never],
  ['vacuumProtocolCheck', never],
  ['appendOnly', never],
  ['invariants', marked('delta.invariants')],
  ['generatedColumns', marked('delta.generationExpression')],
  ['identityColumns', marked('delta.identity.')],
  ['changeDataFeed', (metadata) => isOn(metadata, 'delta.enableChangeDataFeed')],
  [
    'checkConstraints',
    ({ configuration }) =>
      Object.keys(configuration).some((k) => k.startsWith('delta.constraints.')),
  ],
]);

/** What each writer version from 2 to 6 adds. From 7 on, a table lists its features. */
const LEGACY_WRITERS = [
  ['appendOnly', 'invariants'],
  ['checkConstraints'],
  ['changeDataFeed', 'generatedColumns'],
  ['columnMapping'],
  ['identityColumns'],
];

const isOn = ({ configuration }: Metadata, key: string) =>
  configuration[key]?.toLowerCase() === 'true';

function readerFeatures({ minReaderVersion: version, readerFeatures: listed }: Protocol) {
  if (version > 3) return [`reader version ${version}`];
  return version === 3 ? (listed ?? []) : version === 2 ? ['columnMapping'] : [];
}

function writerFeatures({ minWriterVersion: version, writerFeatures: listed }: Protocol) {
  if (version > 7) return [`writer version ${version}`];
  return version === 7 ? (listed ?? []) : LEGACY_WRITERS.slice(0, version - 1).flat();
}

/** `none`, `name` or `id`. The table's setting counts only if its protocol has the feature. */
export function mappingMode({ protocol, metadata }: Versioned): string {
  return readerFeatures(protocol).includes('columnMapping') ? statedMapping(metadata) : 'none';
}

export function checkReadable({ dir, protocol, metadata }: Versioned): void {
  const lacked = readerFeatures(protocol).filter((name) => !READER_FEATURES.has(name));
  const { provider } = metadata.format;
  refuse(dir, 'read', provider === 'parquet' ? lacked : [`the format ${provider}`]);
}

export function checkWritable(
  { dir, protocol, metadata }: Versioned,
  { removesRows = false } = {},
) {
  // A writer must honour the readers' features too, even where the log lists them only for those.
  const features = [...new Set([...writerFeatures(protocol), ...readerFeatures(protocol)])];
  refuse(
    dir,
    'write',
    features.filter((name) => WRITER_FEATURES.get(name)?.(metadata) ?? true),
  );
  if (removesRows && isOn(metadata, 'delta.appendOnly'))
    refuse(dir, 'remove rows from', ['appendOnly']);
}

function refuse(dir: string, verb: string, features: readonly string[]): void {
  if (features.length === 0) return;
  const problem = `cannot ${verb} a Delta table that uses ${features.join(', ')}`;
  throw new MwError('UNSUPPORTED_FEATURE', problem, { file: dir });
}

/**
 * The lowest protocol that supports `shape`, so that as many readers as possible can open the
 * table.
 */
export function protocolFor(
  { columns }: Shape,
  current: Protocol = { minReaderVersion: 1, minWriterVersion: 2 },
): Protocol {
  const needed = columns.some(({ type }) => leavesOf(type).includes('timestamp_ntz'));
  if (!needed || readerFeatures(current).includes('timestampNtz')) return current;
  return {
    minReaderVersion: 3,
    minWriterVersion: 7,
    readerFeatures: [...readerFeatures(current), 'timestampNtz'],
    writerFeatures: [...writerFeatures(current), 'timestampNtz'],
  };
}

export const WEEK_MS = 7 * 864e5;
const UNIT_MS: Partial<Record<string, number>> = { hour: 36e5, day: 864e5, week: WEEK_MS };

/** How long removed files are kept: a week, unless the table asks for more. */
export function retentionOf({ metadata: { configuration } }: Versioned): number {
  return Math.max(WEEK_MS, durationOf(configuration['delta.deletedFileRetentionDuration']));
}

/** How long a table's own settings ask for its log entries to be kept. It is 0 if they don't. */
export function logRetentionOf({ metadata: { configuration } }: Versioned): number {
  if (configuration['delta.enableExpiredLogCleanup']?.toLowerCase() === 'false') return Infinity;
  return durationOf(configuration['delta.logRetentionDuration']);
}

function durationOf(setting = ''): number {
  const [, count, unit = ''] = /(\d+) +(hour|day|week)/i.exec(setting) ?? [];
  return Number(count ?? 0) * (UNIT_MS[unit.toLowerCase()] ?? 0);
}
