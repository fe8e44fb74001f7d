// Calls to the server. docs/web.md describes what it answers.

import { problem } from "./activity.js";

let waiting = 0;

export const listMaps = () => call("api/maps");

export class MapApi {
  constructor(name) {
    this.root = `api/maps/${encodeURIComponent(name)}`;
  }

  /** Parameters that are null are left out. A pair of numbers is sent as a place. */
  get(path, parameters = {}) {
    const given = Object.entries(parameters).filter(([, value]) => value != null);
    return call(`${this.root}${path}?${new URLSearchParams(given)}`);
  }

  post(path, body) {
    const headers = { "Content-Type": "application/json" };
    return call(this.root + path, { method: "POST", headers, body: JSON.stringify(body) });
  }
}

/** An array as tiles carry it: 32-bit floats in base64. */
export function unpack(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let k = 0; k < bytes.length; k++) bytes[k] = characters.charCodeAt(k);
  return new Float32Array(bytes.buffer);
}

async function call(url, options) {
  countWaiting(1);
  try {
    const response = await fetch(url, options).catch(() => {
      throw problem("The server does not answer.", "Is 'hexdb serve' still running?");
    });
    const answer = await response.json().catch(() => {
      throw problem(`The server failed (${response.status}).`, "Its terminal shows why.");
    });
    if (!response.ok) throw problem(answer.message, answer.hint);
    return answer;
  } finally {
    countWaiting(-1);
  }
}

function countWaiting(change) {
  waiting += change;
  document.getElementById("progress").classList.toggle("waiting", waiting > 0);
}
