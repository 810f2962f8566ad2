/** A made-up music service: a catalogue of one file a song, and a month of its event log. */
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { randomFrom, weighted, type Random } from './random.js';

/** What to generate. Equal options give equal bytes. */
export interface SparkifyOptions {
  /** The folder for `song_data/` and `log_data/`. */
  readonly output: string;
  /** The default is 300. */
  readonly songs?: number;
  /** From 2026-03-01. The default is 30. */
  readonly days?: number;
  readonly seed?: number;
}

const MOODS = ['Quiet', 'Electric', 'Paper', 'Midnight', 'Golden', 'Hollow', 'Northern', 'Slow'];
const THINGS = ['Rivers', 'Engines', 'Lanterns', 'Orchards', 'Signals', 'Harbours', 'Wolves'];
const PLACES = [
  ['Lisbon', 38.72, -9.14],
  ['Osaka', 34.69, 135.5],
  ['Nairobi', -1.29, 36.82],
  ['', null, null],
] as const;

function catalogue(count: number, random: Random) {
  const artists = MOODS.flatMap((mood) =>
    THINGS.map((thing) => ({ name: `The ${mood} ${thing}`, place: random.pick(PLACES) })),
  );
  return Array.from({ length: count }, (_, n) => {
    const artist = random.pick(artists);
    const [location, latitude, longitude] = artist.place;
    return {
      num_songs: 1,
      artist_id: `AR${String(artists.indexOf(artist)).padStart(6, '0')}`,
      artist_latitude: latitude,
      artist_longitude: longitude,
      artist_location: location,
      artist_name: artist.name,
      song_id: `SO${String(n).padStart(6, '0')}`,
      title: `${random.pick(THINGS)} No. ${n + 1}`,
      duration: Number(random.between(90, 420).toFixed(5)),
      year: random.chance(0.3) ? 0 : random.int(1965, 2025),
    };
  });
}

/** Writes the two trees of JSON, and returns how many songs and events they hold. */
export async function generateSparkify(
  options: SparkifyOptions,
): Promise<{ songs: number; events: number }> {
  const { output, songs: count = 300, days = 30, seed = 42 } = options;
  const random = randomFrom(seed);
  const save = async (path: string, records: readonly object[]) => {
    await mkdir(dirname(join(output, path)), { recursive: true });
    await writeFile(
      join(output, path),
      records.map((record) => `${JSON.stringify(record)}\n`).join(''),
    );
  };

  // Listeners also play songs that the catalogue lacks.
  const songs = catalogue(Math.ceil(count * 1.25), random);
  for (const song of songs.slice(0, count))
    await save(`song_data/${song.song_id.slice(-1)}/${song.song_id}.json`, [song]);
  const drawSong = weighted(songs.map((song, rank) => [song, 1 / (rank + 20)] as const));
  const users = Array.from({ length: 60 }, (_, n) => ({
    userId: String(n + 1),
    firstName: 'Listener',
    lastName: `No. ${n + 1}`,
    gender: random.pick(['F', 'M']),
    level: random.chance(0.2) ? 'paid' : 'free',
    location: random.pick(PLACES)[0],
    userAgent: random.pick(['ios', 'android', 'web']),
    registration: Date.UTC(2026, 0, 1 + n),
  }));

  let sessionId = 0;
  let total = 0;
  for (let day = 0; day < days; day++) {
    const midnight = Date.UTC(2026, 2, 1 + day);
    const starts = Array.from(
      { length: 20 },
      () => midnight + Math.floor(Math.sqrt(random.next()) * 21 * 3_600_000),
    );
    const events = starts
      .sort((a, b) => a - b)
      .flatMap((start) => {
        const user = random.chance(0.05) ? undefined : random.pick(users);
        const visit = {
          auth: user ? 'Logged In' : 'Logged Out',
          sessionId: ++sessionId,
          status: 200,
        };
        const pages = [];
        for (let item = 0, ts = start; item === 0 || (item < 20 && random.chance(0.85)); item++) {
          const upgrade = user?.level === 'free' && item > 0 && random.chance(0.005);
          const song = user && item > 0 && !upgrade ? drawSong(random) : undefined;
          pages.push({
            artist: song?.artist_name ?? null,
            song: song?.title ?? null,
            length: song?.duration ?? null,
            ...visit,
            userId: '',
            level: 'free',
            ...user,
            itemInSession: item,
            ts,
            page: song ? 'NextSong' : upgrade ? 'Upgrade' : 'Home',
            method: song ? 'PUT' : 'GET',
          });
          if (upgrade) user.level = 'paid';
          ts += Math.round((song?.duration ?? 10) * 1000);
        }
        return pages;
      });
    const date = new Date(midnight).toISOString().slice(0, 10);
    await save(`log_data/${date.slice(0, 4)}/${date.slice(5, 7)}/${date}-events.json`, events);
    total += events.length;
  }
  return { songs: count, events: total };
}
