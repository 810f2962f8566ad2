/** Puts into words what a load did with each file. */
import type { FileOutcome } from '@mw/etl';
import { counted, countText } from '@mw/partitioned-store/text';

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

/**
 * Notes for the user. Files that lost rows come first. If there are too many notes, the last line
 * counts the files and the removed rows that are not shown.
 */
export function notesOf(files: readonly FileOutcome[], rejectsName: string): string[] {
  const byLoss = files.toSorted((a, b) => (b.removed ?? 0) - (a.removed ?? 0));
  const noted = byLoss
    .map((file) => ({ removed: file.removed ?? 0, notes: notesOn(file, rejectsName) }))
    .filter(({ notes }) => notes.length > 0);
  const hidden = noted.length > NOTES_SHOWN + 1 ? noted.splice(NOTES_SHOWN) : [];
  const notes = noted.flatMap((each) => each.notes);
  if (hidden.length === 0) return notes;
  const removed = hidden.reduce((total, each) => total + each.removed, 0);
  const loss = removed > 0 ? `, with ${counted(removed, 'row')} removed` : '';
  return [...notes, `and ${hidden.length} more such files${loss}`];
}

function notesOn(file: FileOutcome, rejectsName: string): string[] {
  const { path, event, from = '', rows, rejected, removed, added = 0 } = file;
  const notes = [];
  if (event === 'copy') notes.push(`${path} is a copy of ${from}, and adds nothing`);
  if (file.byContent)
    notes.push(`${path} is treated as ${from} under a new name, since it has the same content`);
  if (event === 'removed')
    notes.push(`${path} is no longer in its Delta table: ${counted(removed ?? 0, 'row')} removed`);
  else if (removed !== undefined)
    notes.push(`${path}: ${counted(removed, 'row')} removed and ${countText(added)} added`);
  if (rejected > 0 && event !== 'renamed')
    notes.push(`${path}: ${rejected} of ${rows + rejected} rows rejected; see ${rejectsName}`);
  if (file.erased) notes.push(`${path}: ${counted(file.erased, 'erased row')} left out`);
  if (file.unfinished)
    notes.push(`${path}: its last line is still being written, and is left for the next build`);
  return notes;
}
