// Work under way.

import { mend, report } from "./alerts.js";

let pending = 0;

/**
 * Run a job, with the page busy meanwhile. If it fails, the error shows until a job with the same
 * topic succeeds. `retry` is how to do the job again, where that is safe.
 */
export async function attempt(job, { topic = job, retry } = {}) {
  pending += 1;
  document.body.ariaBusy = "true";
  try {
    await job();
    mend(topic);
  } catch (error) {
    if (error.name !== "AbortError") report(error, { topic, retry });
  }
  pending -= 1;
  document.body.ariaBusy = String(pending > 0);
}

/** End the job that calls this, as one that has neither failed nor succeeded. */
export function abandon() {
  throw new DOMException("The job was abandoned.", "AbortError");
}

/**
 * Make a job run one at a time, until `signal` ends it. Calls that come meanwhile become one more
 * run, so the database never works through a backlog.
 */
export function latestOnly(job, signal) {
  let isRunning = false;
  let isWanted = false;
  async function run() {
    isRunning = true;
    while (isWanted && !signal.aborted) {
      isWanted = false;
      await attempt(job, { retry: ask });
    }
    isRunning = false;
  }
  function ask() {
    isWanted = true;
    if (!isRunning) attempt(run);
  }
  return ask;
}

export const nextFrame = () => new Promise(requestAnimationFrame);
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
