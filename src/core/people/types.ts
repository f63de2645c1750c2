import type { CardId } from "../ids.js";
import type { Person, Role } from "./person.js";

/** The part of a command that needs a higher role than the command itself. */
export type Deed = "edit" | "always" | "agent" | { option: string };

/** Why a person may not do something. The API answers these with 403. */
export type AccessRefusal = { code: "forbidden"; person: Person } & (
  | { lacks: "role"; role: Role; deed?: Deed }
  | { lacks: "card"; card: CardId; approvers?: string[] }
  | { lacks: "rule"; rule: string; approvers?: string[] }
);
