// Recent events, newest first.

import { moment, words } from "./format.js";
import { entry, nothing } from "./parts.js";

/**
 * @import { FarmEvent } from "./api.js"
 * @import { Tone } from "./states.js"
 */

/** @type {Record<string, [Tone, string]>} */
const KINDS = {
  card_dead: ["failed", "failed"],
  card_missing: ["failed", "went missing"],
  card_hot: ["warning", "got too hot"],
  card_suspect: ["warning", "became suspect"],
  card_quarantined: ["failed", "was quarantined"],
  card_back: ["mining", "mines again"],
  worker_lost: ["failed", "was lost"],
  worker_cut_off: ["failed", "was cut off"],
  pool_lost: ["failed", "failed"],
  pool_back: ["mining", "gives work again"],
  journal_trouble: ["failed", "The journal has trouble"],
  journal_back: ["mining", "The journal is written again"],
};

/** @param {FarmEvent[]} events oldest first */
export function eventsView(events) {
  if (events.length === 0) return nothing("None since the coordinator started", "li");
  return events.toReversed().map(({ time, kind, worker, device, pool, reason }) => {
    const [tone, predicate] = KINDS[kind] ?? ["waiting", words(kind)];
    const title = `${[worker, device, pool].filter(Boolean).join(" · ")} ${predicate}`;
    return entry({ key: `${time} ${title}`, tone, title, aside: moment(time), text: reason, worker, device });
  });
}
