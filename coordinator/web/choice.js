// What the reader has chosen to see lives in the address, so that it outlasts a reload and can be sent as a link:
// #filter=rig7&show=failed,warning&worker=rig7&device=gpu0

import { TONES } from "./states.js";

/** @typedef {{filter: string, show: string[], worker: string, device: string}} Choice */

/** @returns {Choice} */
export function readChoice() {
  const fields = new URLSearchParams(location.hash.slice(1));
  return {
    filter: fields.get("filter") ?? "",
    show: TONES.filter((tone) => fields.get("show")?.split(",").includes(tone)),
    worker: fields.get("worker") ?? "",
    device: fields.get("device") ?? "",
  };
}

/** @param {Choice} choice */
export function writeChoice(choice) {
  const address = new URL(location.href);
  const fields = Object.entries({ ...choice, show: choice.show.join() }).filter(([, value]) => value);
  address.hash = new URLSearchParams(fields).toString();
  history.replaceState(null, "", address);
}
