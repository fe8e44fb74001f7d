// Calls to the server. docs/web.md describes what it answers.

import { abandon } from "./activity.js";
import { endOutage, problem } from "./alerts.js";
import { byId } from "./elements.js";

let waiting = 0;

export const listMaps = (signal) => call("api/maps", { signal });

export class MapApi {
  /** Called with the key of a reach that the server has let go of. */
  onLostReach = () => {};

  constructor(name, signal) {
    this.root = `api/maps/${encodeURIComponent(name)}`;
    this.signal = signal;
  }

  async get(path, parameters = {}) {
    try {
      return await call(`${this.root}${path}?${queryOf(parameters)}`, { signal: this.signal });
    } catch (error) {
      if (error.code !== "reach_gone") throw error;
      this.onLostReach(parameters.reach);
      abandon();
    }
  }

  /** No signal stops an edit: it may be saved already, and its answer is the way to undo it. */
  post(path, body) {
    const headers = { "Content-Type": "application/json" };
    return call(this.root + path, { method: "POST", headers, body: JSON.stringify(body) });
  }
}

/** Null and false are left out, a pair of numbers is a place, and `scenario` is repeated. */
export function queryOf({ scenario = [], ...others }) {
  const given = Object.entries(others).filter(([, value]) => value != null && value !== false);
  return new URLSearchParams([...given, ...scenario.map((name) => ["scenario", name])]);
}

/** An array as tiles carry it: floats in base64. */
export function unpack(text, Floats) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let k = 0; k < bytes.length; k++) bytes[k] = characters.charCodeAt(k);
  return new Floats(bytes.buffer);
}

async function call(url, options) {
  countWaiting(1);
  const response = await fetch(url, options).catch(() => null);
  const answer = await response?.json().catch(() => undefined);
  countWaiting(-1);
  options.signal?.throwIfAborted();
  if (!response) {
    const hint = "Check that 'hexdb serve' is still running, or start it again.";
    throw problem("The server does not answer.", hint, { isOutage: true });
  }
  if (answer === undefined) {
    throw problem(`The server failed (${response.status}).`, "Its terminal shows why.");
  }
  if (!response.ok) throw refusal(response.status, answer);
  endOutage();
  return answer;
}

function refusal(status, { message, hint, code }) {
  if (code === "database_down") {
    return problem("The database does not answer.", hint, { cause: message, isOutage: true });
  }
  return problem(message, hint, { code, isOutage: code === "map_gone", isFinal: status === 400 });
}

function countWaiting(change) {
  waiting += change;
  byId("progress").classList.toggle("waiting", waiting > 0);
}
