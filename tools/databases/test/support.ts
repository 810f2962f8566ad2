import { randomBytes } from 'node:crypto';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openProject } from '@mw/project';
import Sqlite from 'libsql';
import mysql from 'mysql2/promise';
import pg from 'pg';
import { expect, onTestFinished, vi } from 'vitest';
import { stringify } from 'yaml';

if (!process.env.MW_POSTGRES) throw new Error('Run these tests through with-servers.sh.');

export const PASSWORD = new URL(process.env.MW_POSTGRES).password;

const newName = () => `test_${randomBytes(6).toString('hex')}`;

function newFolder() {
  const dir = mkdtempSync(join(tmpdir(), 'mw-databases-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

/** Each makes an empty database. `connect` gives a function that runs SQL, and gives rows as lists. */
const KINDS = {
  async postgres() {
    const name = newName();
    const connect = async (database = name) => {
      const client = new pg.Client(`${process.env.MW_POSTGRES}/${database}`);
      await client.connect();
      onTestFinished(() => client.end());
      return async (text) => [await client.query({ text, rowMode: 'array' })].flat().at(-1).rows;
    };
    await (
      await connect('postgres')
    )(`create database ${name}`);
    return { url: `${process.env.MW_POSTGRES}/${name}`, connect };
  },
  async mysql() {
    const name = newName();
    const connect = async (database = name) => {
      const uri = `${process.env.MW_MYSQL}/${database}`;
      const options = { uri, multipleStatements: true, rowsAsArray: true, charset: 'utf8mb4' };
      const connection = await mysql.createConnection(options);
      onTestFinished(() => connection.end());
      return async (sql) => (await connection.query(sql))[0];
    };
    await (
      await connect('mysql')
    )(`create database ${name}`);
    return { url: `${process.env.MW_MYSQL}/${name}`, connect };
  },
  async sqlite() {
    const url = join(newFolder(), 'app.db');
    const connect = async () => {
      const database = new Sqlite(url);
      database.exec('pragma journal_mode = wal; pragma synchronous = off');
      onTestFinished(() => void database.close());
      return async (sql) =>
        sql.startsWith('select') ? database.prepare(sql).raw().all() : database.exec(sql);
    };
    return { url, connect };
  },
};

/** A new database in which `schema` has run, and an empty project. DATABASE_URL names the database. */
export async function setUp(kind, schema) {
  const { url, connect } = await KINDS[kind]();
  const sql = await connect();
  await sql(schema);
  const dir = newFolder();
  const useUrl = (next) => vi.stubEnv('DATABASE_URL', next);
  useUrl(url);
  onTestFinished(() => void vi.unstubAllEnvs());
  const database = '${DATABASE_URL}';
  const declare = (sources, settings = {}) => {
    const entries = Object.entries(sources).map(([name, keys]) => [name, { database, ...keys }]);
    const config = { ...settings, sources: Object.fromEntries(entries) };
    writeFileSync(join(dir, 'mw.yaml'), stringify(config));
  };
  declare({});
  const project = await openProject(dir);
  return {
    url,
    dir,
    sql,
    connect,
    project,
    declare,
    useUrl,
    add: (from, table, keys = {}) => project.addDatabase({ database, from, table, ...keys }),
    /** Builds, expects that to pass, and gives what it said. */
    async build(options?) {
      const { tables } = await project.build(options);
      expect(tables.flatMap(({ error }) => error?.message ?? [])).toEqual([]);
      return tables.flatMap(({ reason, notes = [] }) => [reason, ...notes]).join('\n');
    },
    /** Builds, expects that to fail, and gives the first error. */
    async failure(options?) {
      const { tables } = await project.build(options);
      const error = tables.find((table) => table.error)?.error;
      expect(error).toBeDefined();
      expect(error.message).not.toContain(PASSWORD);
      return error;
    },
    /** The rows of a query on the warehouse, as lists of text. */
    async rows(query, options?) {
      const { rows } = await project.query(`select columns(*)::varchar from (${query})`, options);
      return rows.map(Object.values);
    },
    slots: () =>
      sql(`select slot_name::text, confirmed_flush_lsn::text from pg_replication_slots
        where database = current_database() and not temporary`),
  };
}

/** The files under a folder that hold some text. */
export function filesWith(dir, text) {
  return readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((path) => readFileSync(path).includes(text));
}
