/** What a path says about which file it is: its dates, its `key=value`s and its name. */
import { KEY_VALUE } from '@mw/partitioned-store/files/internal';

/** The parts of a path that are compared. */
export interface PathFacts {
  readonly path: string;
  /** Its dates, as digits, and its `key=value`s. Sorted, with repeats. */
  readonly labels: readonly string[];
  /** Its name, without dates, extension, or what copying, rotating and compressing add. */
  readonly stem: string;
  /** The stems of its folders. */
  readonly folders: readonly string[];
}

const YEAR = String.raw`(?:19|20)\d\d`;
const MONTH = '(?:0[1-9]|1[0-2])';
const DAY = String.raw`(?:0[1-9]|[12]\d|3[01])`;
const GAP = '[-_. ]';
const TIME = String.raw`(?:[-_t ]?\d\d(?:[-_:.h]?\d\d){0,2}\d{0,9}(?!\d)z?)?`;
const MONTH_NAME =
  'jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|' +
  'sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?';

/** The first form that fits counts, so the longer ones come first. */
const DATE_FORMS = [
  String.raw`${YEAR}${GAP}\d\d?${GAP}\d\d?${TIME}`,
  `${YEAR}${MONTH}${DAY}${TIME}`,
  String.raw`\d\d?${GAP}\d\d?${GAP}(?:${YEAR}|\d\d)${TIME}`,
  `${DAY}${DAY}${YEAR}${TIME}`,
  String.raw`1\d{9}(?:\d{3})?`,
  String.raw`${YEAR}${GAP}?(?:${MONTH}|[qw]\d\d?)`,
  String.raw`\d\d${MONTH}${DAY}${TIME}`,
  `${MONTH}${GAP}(?:${YEAR}|${DAY})|${DAY}${GAP}${MONTH}`,
  String.raw`(?:\d\d?${GAP}?|(?<![a-z]))(?:${MONTH_NAME})(?![a-z])(?:${GAP}?\d\d?)?`,
  '(?<![a-z])q[1-4]',
  YEAR,
];
const DATE = new RegExp(String.raw`(?<!\d)(?:${DATE_FORMS.join('|')})(?!\d)`, 'g');

/** A UUID or a hash. Its digits are no date. */
const RANDOM_ID = /([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?=\d{0,40}[a-f])[\da-f]{20,})/;

/** What browsers, Windows, macOS and Google Drive add to the name of a copy. */
const COPY_MARK = /^copy of | ?\(\d+\)|(?: -)?[-_ ]copy(?: \d+)?(?=$|[. ])/g;
const SUFFIXES = /(?:\.(?:gz|zst|zip|bak|old|orig|\d{1,3})|~)+$|\.\d{1,3}(?=\.log(?:\.|$))/g;
const EXTENSION = /\.[a-z][a-z\d]*$/;

/** Letter case is ignored, as Windows and macOS ignore it, except in a `key=value`. */
export function describePath(path: string): PathFacts {
  const names = path.normalize().split('/');
  const labels: string[] = [];
  const stems: string[] = [];
  let lastDate: string | undefined;
  for (const [index, name] of names.entries()) {
    const isFile = index === names.length - 1;
    const { dates, rest } = takeDates(name.toLowerCase().replace(COPY_MARK, ''));
    let stem = trimGaps(isFile ? bareName(rest) : rest.replace(/\.zip$/, ''));
    // In 2026/03/02/, each folder goes on with the date of the one before.
    if (lastDate !== undefined && dates.length === 0 && /^\d\d?$/.test(stem)) {
      dates.push(lastDate + stem.padStart(2, '0'));
      stem = '';
    }
    lastDate = dates.at(-1);
    labels.push(...dates);
    if (KEY_VALUE.test(name)) labels.push(isFile ? bareName(name.replace(COPY_MARK, '')) : name);
    stems.push(stem);
  }
  const stem = stems.pop() ?? '';
  return { path, labels: labels.sort(), stem, folders: stems.filter((each) => each !== '') };
}

function takeDates(name: string): { dates: string[]; rest: string } {
  const dates: string[] = [];
  const take = (date: string) => {
    const parts = date.match(/\d+|[a-z]{3,}|[qw]/g) ?? [];
    dates.push(parts.map((part) => part.padStart(2, '0')).join(''));
    return '';
  };
  const parts = name.split(RANDOM_ID);
  const rest = parts.map((part, index) => (index % 2 === 0 ? part.replace(DATE, take) : part));
  return { dates, rest: rest.join('') };
}

const trimGaps = (text: string) => text.replace(/[-_. ]+/g, ' ').trim();

function bareName(name: string): string {
  // Taking a date out leaves its separator, as in `app.log-.gz`.
  const tidy = name.replace(/[-_. ]+(?=\.|$)/g, '');
  return tidy.replace(SUFFIXES, '').replace(EXTENSION, '');
}

/**
 * Whether the paths have different dates or `key=value`s, which makes them two files. A path may
 * gain a date, as a rotated log does, or a file that is moved into `archive/2026/`.
 */
export function labelsDiffer(a: PathFacts, b: PathFacts): boolean {
  if (!oneWithinOther(a.labels, b.labels)) return true;
  // From outside the project, a path gains and loses folders when the project moves.
  if (a.path.startsWith('../') || b.path.startsWith('../')) return false;
  const counts = [a, b].map(({ labels }) => labels.filter((label) => label.includes('=')).length);
  return !counts.includes(0) && counts[0] !== counts[1];
}

/** Whether one path is the other's after copying, rotating, compressing, or a move up or down. */
export function namesAlike(a: PathFacts, b: PathFacts): boolean {
  return a.stem === b.stem && oneWithinOther(a.folders, b.folders);
}

/** Whether the longer list has all of the shorter one, in order. */
function oneWithinOther(a: readonly string[], b: readonly string[]): boolean {
  if (a.length > b.length) return oneWithinOther(b, a);
  return b.reduce((found, item) => found + Number(item === a[found]), 0) === a.length;
}
