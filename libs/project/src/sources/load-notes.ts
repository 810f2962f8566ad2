/** Puts into words what a load did with each file. */
import type { FileOutcome } from '@mw/etl';
import { counted } from '@mw/partitioned-store/text';

const NOTES_SHOWN = 10;

/** Why a source had work to do, such as `3 files are new`. */
export function reasonOf(files: readonly FileOutcome[]): string | undefined {
  const events = new Set(files.map(({ event }) => event).filter((event) => event !== 'copy'));
  const parts = [...events].map((event) => {
    const [first, ...more] = files.filter((file) => file.event === event);
    return more.length === 0
      ? `${first?.path ?? ''} is ${event}`
      : `${more.length + 1} files are ${event}`;
  });
  return parts.join(', ') || undefined;
}

/** Rows that left the table come first, and are counted even where their notes are left out. */
export function notesOf(files: readonly FileOutcome[], rejectsName: string): string[] {
  const byLoss = files.toSorted((a, b) => (b.removed ?? 0) - (a.removed ?? 0));
  const noted = byLoss
    .map((file) => ({ removed: file.removed ?? 0, notes: notesOn(file, rejectsName) }))
    .filter(({ notes }) => notes.length > 0);
  const hidden = noted.length > NOTES_SHOWN + 1 ? noted.splice(NOTES_SHOWN) : [];
  const notes = noted.flatMap((each) => each.notes);
  if (hidden.length === 0) return notes;
  const removed = hidden.reduce((total, each) => total + each.removed, 0);
  const loss = removed > 0 ? `, from which ${counted(removed, 'row')} went` : '';
  return [...notes, `and ${hidden.length} more such files${loss}`];
}

function notesOn(file: FileOutcome, rejectsName: string): string[] {
  const { path, event, from = '', rows, rejected, removed, added = 0 } = file;
  const notes = [];
  if (event === 'copy') notes.push(`${path} is a copy of ${from}, and adds nothing`);
  if (file.byContent)
    notes.push(`${path} is taken for ${from} under a new name, since it has that file's content`);
  if (event === 'removed')
    notes.push(`${path} has left its Delta table, with ${counted(removed ?? 0, 'row')}`);
  else if (removed !== undefined)
    notes.push(`${path}: ${counted(removed, 'row')} went and ${added} came`);
  if (rejected > 0 && event !== 'renamed')
    notes.push(`${path}: ${rejected} of ${rows + rejected} rows rejected; see ${rejectsName}`);
  if (file.unfinished)
    notes.push(`${path}: its last line is still being written, and is left for the next build`);
  return notes;
}
