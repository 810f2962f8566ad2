/** JSON to show to a person. A bigint, which `JSON.stringify` refuses, is a string of its digits. */
export function displayJson(value: unknown): string {
  return JSON.stringify(value, (_, each: unknown) =>
    typeof each === 'bigint' ? String(each) : each,
  );
}
