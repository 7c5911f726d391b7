// The pools, best first.

import { duration, words } from "./format.js";
import { entry } from "./parts.js";

/**
 * @import { Pool } from "./api.js"
 * @import { Tone } from "./states.js"
 */

/** @type {Record<string, Tone>} */
const TONE_OF_STATE = { mining: "mining", connecting: "waiting", standby: "resting", down: "failed" };

/** @param {Pool[]} pools */
export function poolsView(pools) {
  return pools.map(({ url, state, problem, latency_seconds: latency }) =>
    entry({
      key: url,
      tone: TONE_OF_STATE[state] ?? "waiting",
      title: url,
      aside: words(state),
      text: problem || (latency > 0 ? `answers a share in ${duration(Math.max(latency, 0.001))}` : ""),
    }),
  );
}
