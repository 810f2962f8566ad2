/** The lines of a log entry, as the Delta protocol defines them. */

/** A file's value for each partition column, as Delta logs it. */
export type PartitionValues = Readonly<Record<string, string | null>>;

export interface Protocol {
  readonly minReaderVersion: number;
  readonly minWriterVersion: number;
  readonly readerFeatures?: readonly string[] | null;
  readonly writerFeatures?: readonly string[] | null;
}

export interface Metadata {
  readonly id: string;
  readonly format: { readonly provider: string; readonly options: object };
  readonly schemaString: string;
  readonly partitionColumns: readonly string[];
  readonly configuration: Readonly<Record<string, string>>;
  readonly createdTime?: number;
}

/** Where the deleted rows of a data file are listed, and how many they are. */
export interface DeletionVector {
  /** `i` for inline, `u` for a file that is named by a UUID, `p` for a file with an absolute path. */
  readonly storageType: string;
  readonly pathOrInlineDv: string;
  readonly offset?: number | null;
  readonly sizeInBytes: number;
  readonly cardinality: number;
}

export interface Add {
  /** URL-encoded, on top of the escaping in the folder's name. */
  readonly path: string;
  readonly partitionValues: PartitionValues;
  readonly size: number;
  readonly modificationTime: number;
  readonly dataChange: boolean;
  readonly stats?: string | null;
  readonly tags?: PartitionValues | null;
  readonly deletionVector?: DeletionVector | null;
}

export interface Remove {
  readonly path: string;
  readonly deletionTimestamp?: number | null;
  readonly dataChange: boolean;
  readonly extendedFileMetadata?: boolean;
  readonly partitionValues?: PartitionValues;
  readonly size?: number;
  readonly stats?: string | null;
  readonly deletionVector?: DeletionVector | null;
}

/** The protocol lets this hold anything, so no key is sure to be there. */
interface CommitInfo {
  readonly timestamp?: number;
  readonly inCommitTimestamp?: number;
  readonly operation?: string;
  readonly operationParameters?: Readonly<Record<string, unknown>>;
  readonly engineInfo?: string;
  readonly clientVersion?: string;
  /**
   * Written only by mw: the number of lines in the entry, to detect one that is cut off at the end
   * of a line.
   */
  readonly actionCount?: number;
  /** Tells this commit from any other. */
  readonly txnId?: string;
  /**
   * Written only by mw: how many `remove` actions a vacuum took out of the first entry that it
   * kept.
   */
  readonly omittedRemoves?: number;
}

/** One line of a log entry. It has exactly one of these keys. */
export interface Action {
  readonly commitInfo?: CommitInfo;
  readonly protocol?: Protocol;
  readonly metaData?: Metadata;
  readonly add?: Add;
  readonly remove?: Remove;
  readonly txn?: { readonly appId: string; readonly version: number };
  /** In a V2 checkpoint: a Parquet file that holds some of its `add` and `remove` actions. */
  readonly sidecar?: { readonly path: string };
}
