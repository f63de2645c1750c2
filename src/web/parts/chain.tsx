import { plural } from "../../text/phrases.js";
import type { ChainEvent, ChainView } from "../../views/chain.js";
import { hrefOf } from "../hrefs.js";
import { useQuery } from "../query.js";
import { Icon } from "./icon.js";
import { Section } from "./page.js";

/** The diagram's sizes in pixels. `LINE` must equal the height of `.box a` in task.css. */
const [WIDTH, LINE, GAP_X, GAP_Y, TOP] = [196, 44, 36, 14, 26];

interface Box {
  event: ChainEvent;
  x: number;
  y: number;
  height: number;
  /** Where the arrow to this box starts: the right end of the line of the task that emitted the event. */
  from?: { x: number; y: number };
}

/** Draws an event's chain: a column for each hop, and a box for each event with the tasks that it went to. */
export function Chain({ event, current }: { event: string; current: string }) {
  const chain = useQuery<ChainView>(`chains/${event}`).data;
  if (!chain) return null;
  const { events, rounds, limits, cut } = chain;
  const boxes = arrange(events);
  const bottom = Math.max(...boxes.map(({ y, height }) => y + height));
  const hops = Math.max(...events.map((each) => each.hops));
  const depth = `${cut ? "at least " : ""}${hops} of ${plural(limits.hops, "hop")}`;
  const used = `${depth} · ${rounds} of ${plural(limits.rounds, "round")}`;
  return (
    <Section title="Chain" note={<span>{used}</span>}>
      <div class="chain panel">
        <svg width={(hops + 1) * (WIDTH + GAP_X) - GAP_X} height={bottom}>
          {Array.from({ length: hops + 1 }, (_, hop) => (
            <text key={hop} x={hop * (WIDTH + GAP_X)} y={12}>
              {hop === 0 ? "From outside" : `Hop ${hop}`}
            </text>
          ))}
          {boxes.map((box) => (
            <g key={box.event.id}>
              {box.from && <path class="edge" d={curve(box.from, { x: box.x, y: box.y + LINE / 2 })} />}
              <foreignObject x={box.x} y={box.y} width={WIDTH} height={box.height}>
                <EventBox event={box.event} current={current} />
              </foreignObject>
            </g>
          ))}
        </svg>
      </div>
      {cut && <p class="aside">These are its first {events.length} events.</p>}
    </Section>
  );
}

function EventBox({ event: { id, type, subject, tasks, heldBy }, current }: { event: ChainEvent; current: string }) {
  const link = (to: string) => ({ href: hrefOf(to), "aria-current": to === current || undefined });
  return (
    <div class="box">
      <a {...link(id)} title={subject ?? undefined}>
        <Icon name="events" />
        <b class="truncate">{type}</b>
        <small>{id}</small>
      </a>
      {tasks.map((task) => (
        <a key={task.id} {...link(task.id)} title={task.state}>
          <Icon name={task.state} />
          <span class="truncate">{task.rule}</span>
          <small>{task.id}</small>
        </a>
      ))}
      {tasks.length === 0 && (
        <a {...link(heldBy ?? id)} aria-current={undefined}>
          <Icon name={heldBy ? "awaiting" : "nothing"} />
          <span class="truncate">{heldBy ? "Held at the limit" : "Nothing ran"}</span>
          <small>{heldBy}</small>
        </a>
      )}
    </div>
  );
}

/** Places each event's box level with the box of its cause, or lower if its column is taken there. */
function arrange(events: ChainEvent[]): Box[] {
  const boxes: Box[] = [];
  for (const event of events) {
    const emitterIn = (box: Box) => box.event.tasks.findIndex(({ id }) => id === event.emittedBy);
    const cause = boxes.findLast((box) => box.event.hops === event.hops - 1 && emitterIn(box) !== -1);
    const above = boxes.findLast((box) => box.event.hops === event.hops);
    boxes.push({
      event,
      x: event.hops * (WIDTH + GAP_X),
      y: Math.max(cause?.y ?? TOP, above ? above.y + above.height + GAP_Y : TOP),
      height: (1 + Math.max(event.tasks.length, 1)) * LINE + 2,
      from: cause && { x: cause.x + WIDTH, y: cause.y + (emitterIn(cause) + 1.5) * LINE },
    });
  }
  return boxes;
}

function curve(from: { x: number; y: number }, to: { x: number; y: number }): string {
  const middle = (from.x + to.x) / 2;
  return `M${from.x} ${from.y}C${middle} ${from.y} ${middle} ${to.y} ${to.x - 6} ${to.y}h5m-4-3l4 3l-4 3`;
}
