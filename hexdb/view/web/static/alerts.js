// What went wrong. A problem shows until it is dismissed or mended, the latest on top.

import { byId, thenToMap } from "./elements.js";

const problems = new Map(); // by topic, the latest last

/** An error that the user can put right. `more` may have `cause`, `isOutage` and `isFinal`. */
export function problem(message, hint, more = {}) {
  return Object.assign(new Error(message), { hint, ...more });
}

export function report(error, { topic = error, retry } = {}) {
  problems.delete(topic);
  problems.set(topic, { error, retry, isDismissed: false });
  show();
}

/** A job that succeeds without the server says nothing of an outage, which therefore stays. */
export function mend(topic) {
  if (!problems.get(topic)?.error.isOutage && problems.delete(topic)) show();
}

/** The server has answered again, so do what failed while it did not. */
export function endOutage() {
  tryAgain(({ error }) => error.isOutage);
}

export function forgetProblems() {
  problems.clear();
  show();
}

function tryAgain(isChosen) {
  const chosen = [...problems].filter(([, entry]) => isChosen(entry));
  if (!chosen.length) return;
  chosen.forEach(([topic]) => problems.delete(topic));
  show();
  chosen.forEach(([, { retry }]) => retry?.());
}

function show() {
  const latest = [...problems.values()].findLast(({ isDismissed }) => !isDismissed);
  byId("error").hidden = !latest;
  if (!latest) return;
  byId("error-message").textContent = latest.error.message;
  byId("error-hint").textContent = latest.error.hint ?? "";
  byId("error-cause").textContent = byId("error-cause").title = latest.error.cause ?? "";
  byId("retry").hidden = !latest.retry || latest.error.isFinal === true;
}

byId("retry").onclick = thenToMap(() => tryAgain(({ retry }) => retry));
byId("dismiss").onclick = thenToMap(() => {
  problems.forEach((entry) => (entry.isDismissed = true));
  show();
});
