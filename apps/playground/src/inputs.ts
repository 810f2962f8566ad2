/** The page's inputs: the presets, and how inputs are stored in a link. */

export interface Inputs {
  readonly schema: string;
  readonly records: string;
  /** The selected columns. The default is all of them. */
  readonly select?: readonly string[];
}

export const DOCUMENT: Inputs = {
  schema: `DocId!
Links.Backward[*]
Links.Forward[*]
Name[*].Language[*].Code!
Name[*].Language[*].Country
Name[*].Url`,
  records: `[
  { "DocId": 10,
    "Links": { "Forward": [20, 40, 60] },
    "Name": [
      { "Language": [{ "Code": "en-us", "Country": "us" }, { "Code": "en" }], "Url": "http://A" },
      { "Url": "http://B" },
      { "Language": [{ "Code": "en-gb", "Country": "gb" }] }] },
  { "DocId": 20,
    "Links": { "Backward": [10, 30], "Forward": [80] },
    "Name": [{ "Url": "http://C" }] }
]`,
};

export const PRESETS = new Map<string, Inputs>([
  ["The paper's Document", DOCUMENT],
  ['Its projection on two columns', { ...DOCUMENT, select: ['DocId', 'Name.Language.Country'] }],
  [
    'A title and its links',
    {
      schema: 'doc.title\ndoc.links[*].url',
      records: `[
  { "doc": { "title": "Home", "links": [{ "url": "/news" }, {}, { "url": "/help" }] } },
  { "doc": { "title": null, "links": [] } },
  { "draft": true }
]`,
    },
  ],
  [
    'Three levels of lists',
    {
      schema: 'a\nb[*].c\nb[*].d[*].e[*]\nb[*].f',
      records: `[
  { "a": 1, "b": [{ "c": 2, "d": [{ "e": [3, 4] }, { "e": [5] }], "f": 6 }, { "d": [{}], "f": 7 }] },
  { "a": 8 }
]`,
    },
  ],
]);

/** Stores the inputs in a URL's fragment, which browsers never send to a server. */
export function toFragment({ schema, records, select }: Inputs): string {
  return `#${new URLSearchParams({ schema, records, ...(select && { select: select.join('\n') }) }).toString()}`;
}

export function fromFragment(fragment: string): Inputs | undefined {
  const fields = new URLSearchParams(fragment.slice(1));
  const schema = fields.get('schema');
  const records = fields.get('records');
  if (schema === null || records === null) return undefined;
  return { schema, records, select: fields.get('select')?.split('\n').filter(Boolean) };
}
