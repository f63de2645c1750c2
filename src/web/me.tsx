import type { RenderableProps } from "preact";
import { hasRole, isApprover, type Person, type Role } from "../core/people/person.js";
import { useOverview } from "./query.js";

const NOBODY: Person = { role: "none" };

/** Returns who is signed in. Until the server has said so, that is a person who may do nothing. */
export function useMe(): Person {
  return useOverview()?.you ?? NOBODY;
}

/** Shows its children to a person with this role or a higher one. A member must also be among the `approvers`, if any. */
export function IfRole({ role, approvers, children }: RenderableProps<{ role: Role; approvers?: string[] }>) {
  const me = useMe();
  return hasRole(me, role) && (!approvers || isApprover(me, approvers)) ? <>{children}</> : null;
}
