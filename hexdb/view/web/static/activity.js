// Work under way, and work that went wrong.

let pending = 0;

/** Count the page as busy until a promise settles, and show the error if it fails. */
export async function track(promise) {
  pending += 1;
  document.body.ariaBusy = "true";
  try {
    await promise;
  } catch (error) {
    showError(error);
  }
  pending -= 1;
  document.body.ariaBusy = String(pending > 0);
}

/**
 * Make a job run one at a time. Calls that come meanwhile become one more run, so the database
 * never works through a backlog.
 */
export function latestOnly(job) {
  let isRunning = false;
  let isWanted = false;
  async function run() {
    isRunning = true;
    while (isWanted) {
      isWanted = false;
      await track(job());
    }
    isRunning = false;
  }
  return () => {
    isWanted = true;
    if (!isRunning) track(run());
  };
}

export const nextFrame = () => new Promise(requestAnimationFrame);
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export function showError(error) {
  document.getElementById("error-message").textContent = error.message;
  document.getElementById("error-hint").textContent = error.hint ?? "";
  document.getElementById("error").hidden = false;
}

export function hideError() {
  document.getElementById("error").hidden = true;
}

/** An error that the user can put right. */
export function problem(message, hint) {
  return Object.assign(new Error(message), { hint });
}
