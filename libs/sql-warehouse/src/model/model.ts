import { type Shape } from '@mw/partitioned-store';
import type { Uses } from './macros/macro.js';
import { checkColumns, columnNamed, type Check } from '../check/check.js';
import { type CodeModel } from './code-model.js';
import { type Header } from './header.js';
import { type Located } from './sql-file.js';
import { type Statement } from './statement.js';
import type { Yaml } from './yaml.js';

/** A model whose header and SQL have been parsed. Nothing is known yet of its columns. */
export interface Model extends Located {
  readonly name: string;
  readonly header: Header;
  readonly lineOf: Yaml<Header>['lineOf'];
  readonly statement: Statement;
  /** Changes when the same inputs could give other rows. */
  readonly definition: string;
  /** The parts of `definition`, if it has macros or variables. They tell which one has changed. */
  readonly uses?: Uses;
  readonly checks: readonly Check[];
  /** Set for a code model, which has no SQL. */
  readonly code?: CodeModel;
}

/** Refuses a header that names a column which the model doesn't give. */
export function checkHeaderColumns(model: Model, shape: Shape): void {
  const { file, header, lineOf } = model;
  for (const column of Object.keys(header.columns ?? {})) {
    columnNamed(shape, column, { file, line: lineOf(['columns', column]) });
  }
  checkColumns(model, shape);
}
