import * as z from "zod";
import { isPersonName, PERSON_NAME_HINT } from "../text/person-name.js";
import { quoted } from "../text/phrases.js";

const account = z.string().regex(/^.+:.+$/, 'must be a channel or a source with an id in it, such as "team:U0123"');

/** The setting `people`. Names are put in lower case, so "Ann" and "ann" are one person. */
export const peopleSchema = z
  .record(z.string(), z.array(account))
  .superRefine((people, context) => {
    const report = (path: (string | number)[], message: string) => context.addIssue({ code: "custom", path, message });
    const holders = new Map<string, string>();
    for (const [name, accounts] of Object.entries(people)) {
      const twin = Object.keys(people).find((other) => other.toLowerCase() === name.toLowerCase()) ?? name;
      if (!isPersonName(name.toLowerCase())) report([name], `is not a name. A name is ${PERSON_NAME_HINT}`);
      else if (twin !== name) report([name], `is the same name as ${quoted(twin)}. Join the two`);
      for (const [index, each] of accounts.entries()) {
        const holder = holders.get(each.toLowerCase()) ?? name;
        if (holder !== name) report([name, index], `already belongs to ${quoted(holder)}. Remove one`);
        holders.set(each.toLowerCase(), holder);
      }
    }
  })
  .transform((people) => Object.fromEntries(Object.entries(people).map(([name, ids]) => [name.toLowerCase(), ids])))
  .describe('Each name with the ids that it stands for in chats and on forges, such as {"ann": ["team:U0123"]}');
