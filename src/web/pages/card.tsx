import type { CardStanding, FullCard } from "../../views/inbox.js";
import { Card } from "../parts/card.js";
import { Page, Pending } from "../parts/page.js";
import { useQuery } from "../query.js";

export function CardPage({ id }: { id: string }) {
  const [standing] = useQuery<CardStanding[]>(`standings?cards=${id}`).data ?? [];
  const card = useQuery<FullCard>(`cards/${id}`, `${standing?.times ?? 1}`);
  return (
    <Page title={id} parent={{ label: "Inbox", href: "#/" }}>
      <div class="feed">
        {card.data ? <Card card={card.data} closing={standing?.closing} /> : <Pending {...card} />}
      </div>
    </Page>
  );
}
