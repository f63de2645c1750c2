import * as z from "zod";
import { parseId } from "../../hub/commands/ids.js";
import { END_STATES, LIVE_STATES } from "../../core/tasks/rows.js";
import { findBoard, findGoal, findHandOff, listGoals } from "../../views/board.js";
import { findChain } from "../../views/chain.js";
import { cardPageView, findCard, overviewView, listCardStatuses } from "../../views/inbox.js";
import { listRules } from "../../views/rules.js";
import { listCards, listTasks } from "../../views/search/lists.js";
import { spendHistory } from "../../views/spend.js";
import { findChanges, findLiveDiff } from "../../views/live-diff.js";
import { findContext, findEvent, findOutput, findRound, findTask, listEvents } from "../../views/details.js";
import { authenticate } from "../authentication.js";
import { asyncRoute, viewRoute, type Route } from "../route.js";

const whole = z.coerce.number().int().min(0);
const cardId = z.string().transform((typed) => parseId("c", typed));
const page = (most: number) =>
  z.strictObject({ before: whole.optional(), limit: whole.min(1).max(most).default(most) });

// The queries are strict objects, so that a misspelt filter is refused, and does not match everything.
const NOTHING = z.strictObject({});
const FILTER = { q: z.string().max(200).optional(), rule: z.string().optional(), mine: z.stringbool().optional() };
const CARDS = page(20).extend({
  ...FILTER,
  kind: z.enum(["decision", "question", "approval", "limit", "notice"]).optional(),
  state: z.enum(["open", "closed", "all"]).optional(),
  after: cardId.optional(),
});
const commaList = z.string().transform((list) => list.split(","));
const CARD_LIST = z.strictObject({ cards: commaList.pipe(z.array(cardId).max(500)) });
const TASKS = page(50).extend({
  state: z.enum([...LIVE_STATES, ...END_STATES]).optional(),
  ...FILTER,
});
const GOALS = z.strictObject({ state: z.enum(["open", "closed"]).default("open") });
const BOARD = z.strictObject({ limit: whole.min(1).max(1000).default(1000) });
const OUTPUT = z.strictObject({ offset: whole.default(0) });
const CONVERSATION = z.strictObject({ before: z.string().optional(), after: z.string().optional() });
const SPEND = z.strictObject({ days: whole.min(1).max(90).default(30) });

export const API_ROUTES: Route[] = [
  viewRoute("/api/overview", NOTHING, (from, _, _id, person) => overviewView(from, person)),
  asyncRoute("/api/cards", CARDS, (from, { mine, ...filter }, _, person) =>
    listCards(from, { ...filter, mine: mine ? person : undefined }, (cards) => cardPageView(from, cards)),
  ),
  viewRoute("/api/cards/:id", NOTHING, (from, _, id) => findCard(from, parseId("c", id))),
  viewRoute("/api/standings", CARD_LIST, (from, { cards }) => listCardStatuses(from, cards)),
  asyncRoute("/api/tasks", TASKS, (from, { mine, ...filter }, _, person) =>
    listTasks(from, { ...filter, mine: mine ? person : undefined }),
  ),
  viewRoute("/api/tasks/:id", NOTHING, (from, _, id) => findTask(from, parseId("t", id))),
  viewRoute("/api/tasks/:id/context", NOTHING, (from, _, id) => findContext(from, parseId("t", id))),
  asyncRoute("/api/tasks/:id/diff", NOTHING, (from, _, id) => findLiveDiff(from, parseId("t", id))),
  asyncRoute("/api/tasks/:id/changes", NOTHING, (from, _, id) => findChanges(from, parseId("t", id))),
  asyncRoute("/api/tasks/:id/conversation", CONVERSATION, async (hub, cursors, id) =>
    (await import("../../hub/conversation.js")).readConversation(hub, parseId("t", id), cursors),
  ),
  viewRoute("/api/rounds/:id", NOTHING, (from, _, id) => findRound(from, parseId("r", id))),
  viewRoute("/api/output/:id", OUTPUT, (from, { offset }, id) => findOutput(from, parseJobId(id), offset)),
  viewRoute("/api/events", page(50), listEvents),
  viewRoute("/api/events/:id", NOTHING, (from, _, id) => findEvent(from, parseId("e", id))),
  viewRoute("/api/chains/:id", NOTHING, (from, _, id) => findChain(from, parseId("e", id))),
  viewRoute("/api/goals", GOALS, (from, { state }) => ({ items: listGoals(from, state) })),
  viewRoute("/api/goals/:id", NOTHING, (from, _, id) => findGoal(from, id)),
  viewRoute("/api/goals/:id/board", BOARD, (from, { limit }, id) => findBoard(from, id, limit)),
  viewRoute("/api/goals/:id/hand-off", NOTHING, (from, _, id) => findHandOff(from, id)),
  viewRoute("/api/rules", NOTHING, (from) => ({ items: listRules(from) })),
  viewRoute("/api/spend", SPEND, (from, { days }) => spendHistory(from, days)),
  {
    method: "GET",
    path: "/api/live",
    access: "viewer",
    // A change of role also ends the stream. The page then connects again, and learns its new role.
    handle: (context) =>
      context.streams.open(() => authenticate(context.request, "viewer", context)?.person.role === context.person.role),
  },
  {
    method: "GET",
    path: "/metrics",
    access: "metrics",
    handle: ({ hub, metrics }) => ({
      status: 200,
      type: "text/plain; version=0.0.4",
      text: hub.store.snapshot(() => metrics.read(hub)),
    }),
  },
];

function parseJobId(id: string): Parameters<typeof findOutput>[1] {
  return /^a\d{1,15}$/.test(id) ? { action: `a${Number(id.slice(1))}` } : { round: parseId("r", id) };
}
