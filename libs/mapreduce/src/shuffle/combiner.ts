/**
 * Map-side combining: keeps one state for each key in a hash table, and flushes it to the sorter.
 */
import { getHeapStatistics } from 'node:v8';
import type { Fold } from '../aggregate/aggregator.js';
import { keyFromId, keyId, type Key } from '../codec/key.js';
import type { Sorter } from './sorter.js';

/** With more keys, CPU cache misses cost more than the extra combining saves. */
const MAX_KEYS = 1 << 16;
const PAIRS_PER_CHECK = 1 << 14;

function memoryInUse(): number {
  const { used_heap_size: heap, external_memory: buffers } = getHeapStatistics();
  return heap + buffers;
}

export class Combiner {
  pairs = 0;
  /**
   * A `Map` compares primitive keys correctly. Keys that are objects are looked up by their bytes.
   */
  #primitives = new Map<Key, number>();
  #objects = new Map<string, number>();
  #states: unknown[] = [];
  #baseline = memoryInUse();
  /** Neighbouring rows often share a key. */
  #lastKey: Key = NaN;
  #lastSlot = 0;

  constructor(
    private readonly fold: Fold,
    private readonly sorter: Sorter,
    private readonly budget: number,
  ) {}

  add(key: Key, value: unknown): void {
    if ((++this.pairs & (PAIRS_PER_CHECK - 1)) === 0) this.#checkMemory();
    let slot = this.#lastSlot;
    if (typeof key === 'object') slot = this.#objectSlot(key);
    else if (key !== this.#lastKey) {
      this.#lastSlot = slot = this.#primitives.get(key) ?? this.#primitiveSlot(key);
      this.#lastKey = key;
    }
    const states = this.#states;
    states[slot] = this.fold.add(states[slot], value);
  }

  flush(): void {
    const { pack } = this.fold;
    const states = this.#states;
    for (const [key, slot] of this.#primitives) this.sorter.add(key, pack(states[slot]));
    for (const [id, slot] of this.#objects) this.sorter.add(keyFromId(id), pack(states[slot]));
    this.#primitives = new Map();
    this.#objects = new Map();
    this.#states = [];
    this.#lastKey = NaN;
  }

  #primitiveSlot(key: Key): number {
    // Reject an invalid key now, while the error can still name its row.
    if (typeof key !== 'string') keyId(key);
    const slot = this.#newSlot();
    this.#primitives.set(key, slot);
    return slot;
  }

  #objectSlot(key: Key): number {
    if (key === null) return this.#primitives.get(key) ?? this.#primitiveSlot(key);
    const id = keyId(key);
    let slot = this.#objects.get(id);
    if (slot === undefined) {
      slot = this.#newSlot();
      this.#objects.set(id, slot);
    }
    return slot;
  }

  #newSlot(): number {
    if (this.#states.length * 200 > this.budget || this.#states.length >= MAX_KEYS) this.flush();
    return this.#states.push(this.fold.create()) - 1;
  }

  /**
   * The size of a state is unknown, so this measures the heap. Garbage only causes an earlier
   * flush.
   */
  #checkMemory(): void {
    const used = memoryInUse();
    const over = used - this.#baseline > this.budget;
    if (over) this.flush();
    this.#baseline = over ? used : Math.min(this.#baseline, used);
  }
}
