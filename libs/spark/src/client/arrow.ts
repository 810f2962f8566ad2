/** Arrow batches as rows of exact values, in the forms that the other libraries use. */
import { MwError, type Row, type Value } from '@mw/partitioned-store';
import { dayText, decimalText, timeText } from '@mw/partitioned-store/text';
import { DataType, tableFromIPC, Type, type Data, Vector } from 'apache-arrow';

export function rowsOf(bytes: Uint8Array): Row[] {
  return tableFromIPC(bytes).batches.flatMap(({ data }) => valuesOf(data) as Row[]);
}

const utf8 = new TextDecoder('utf-8', { ignoreBOM: true });

/** Arrow's own getters give a decimal unscaled and a timestamp in milliseconds, and drop a leading U+FEFF. */
function valuesOf(data: Data): Value[] {
  const read = readerOf(data);
  return Array.from({ length: data.length }, (_, n) => (data.getValid(n) ? read(n) : null));
}

function readerOf(data: Data): (n: number) => Value {
  const { type } = data;
  const children = data.children.map(valuesOf);
  if (DataType.isStruct(type))
    return (n) =>
      Object.fromEntries(
        type.children.map(({ name }, field) => [name, children[field]?.[n] ?? null]),
      );
  if (DataType.isList(type) || DataType.isMap(type)) {
    const offsets = data.valueOffsets as Int32Array;
    return (n) => children[0]?.slice(offsets[n], offsets[n + 1]) ?? [];
  }
  if (DataType.isUtf8(type)) {
    const offsets = data.valueOffsets as Int32Array;
    return (n) => utf8.decode((data.values as Uint8Array).subarray(offsets[n], offsets[n + 1]));
  }
  if (DataType.isDate(type)) return (n) => dayText((data.values as Int32Array)[n] ?? 0);
  if (DataType.isTimestamp(type)) {
    const text = timeText(type.unit * 3, Boolean(type.timezone));
    return (n) => text((data.values as BigInt64Array)[n] ?? 0n);
  }
  if (DataType.isDecimal(type)) {
    const words = data.values as Uint32Array;
    const unscaled = (n: number) =>
      words
        .subarray(n * 4, n * 4 + 4)
        .reduceRight((high, word) => (high << 32n) | BigInt(word), 0n);
    return (n) => decimalText(BigInt.asIntN(128, unscaled(n)), type.scale);
  }
  if (![Type.Null, Type.Bool, Type.Int, Type.Float, Type.Binary].includes(type.typeId))
    throw new MwError('UNSUPPORTED_TYPE', `cannot read Spark's ${Type[type.typeId]}`, {
      hint: 'Cast it to a string.',
    });
  const vector = new Vector([data]);
  return (n) => vector.get(n) as Value;
}
