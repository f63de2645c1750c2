import type { Change } from "../core/changes.js";
import { numberOf } from "../core/ids.js";
import type { Rows, Table } from "../core/rows.js";
import type { Connection } from "./database.js";
import { LAYOUTS, type Cell } from "./layout.js";

/** Typed access to the projections. */
export class Tables {
  constructor(private readonly connection: Connection) {}

  find<T extends Table>(table: T, id: Rows[T]["id"]): Rows[T] | undefined {
    return this.select(table, "WHERE id = ?", keyOf(table, id))[0];
  }

  /** `clause` is always our own text; values travel as parameters. */
  select<T extends Table>(table: T, clause: string, ...values: Cell[]): Rows[T][] {
    const texts = this.connection.prepare(`SELECT row FROM ${table} ${clause}`).pluck().all(values) as string[];
    return texts.map((text) => JSON.parse(text) as Rows[T]);
  }

  numbers(sql: string, ...values: Cell[]): number[] {
    return this.connection.prepare(sql).pluck().all(values) as number[];
  }

  apply<T extends Table>({ table, id, row }: Change<T>): void {
    const key = keyOf(table, id);
    if (!row) {
      this.connection.prepare(`DELETE FROM ${table} WHERE id = ?`).run(key);
      return;
    }
    const columns = Object.values(LAYOUTS[table].columns ?? {}).map((column) => column(row) ?? null);
    const values = [key, ...columns, JSON.stringify(row)];
    this.connection.prepare(`REPLACE INTO ${table} VALUES (?${", ?".repeat(values.length - 1)})`).run(values);
  }
}

function keyOf(table: Table, id: string | number): Cell {
  return typeof id === "string" && LAYOUTS[table].numbered ? numberOf(id) : id;
}
