// All that the user has chosen for one map, and who wants to know when it changes.

import { latestOnly } from "./activity.js";

/** It has the fields of address.js, and those below, which a bookmark does not keep. */
export class View {
  /** What a click does. A finger cannot hover, so it begins by looking. */
  tool = matchMedia("(hover: none)").matches ? "look" : "route";
  /** Whether a click edits one edge, or adds a point to a line. */
  isByEdge = false;
  /** The scenario that edits go into, or null. */
  target = null;
  /** The points of the line that is being drawn. */
  draft = [];
  /** What the last edit did, in words. */
  notice = null;
  editCount = 0;
  /** Whether every mark in view is drawn. */
  showsAllMarks = false;
  /** How far the ground in view reaches from `at`. */
  radius_m = null;

  #map;
  #watchers = [];

  /** `signal` ends all work on it. */
  constructor(map, fields, signal) {
    Object.assign(this, fields, { signal });
    this.#map = map;
    if (this.mode) this.tool = this.mode;
  }

  get isOnLattice() {
    return this.search === "lattice" || this.#map.lattice_profiles.includes(this.profile);
  }

  get isEditing() {
    return ["wall", "door", "road"].includes(this.tool);
  }

  get isEditingEdges() {
    return this.isByEdge && ["wall", "door"].includes(this.tool);
  }

  /** Of the profile's costs. */
  get unit() {
    return this.#map.profiles.find(({ name }) => name === this.profile).unit;
  }

  set(fields) {
    if (this.signal.aborted) return;
    const before = this.#watchers.map(({ read }) => read());
    Object.assign(this, fields);
    const due = this.#watchers.filter(({ read }, k) => read() !== before[k]);
    due.forEach(({ react }) => react());
  }

  /** Call `react` now, and whenever one of some fields changes. */
  watch(names, react) {
    this.#watchers.push({ read: () => JSON.stringify(names.map((name) => this[name])), react });
    react();
  }

  /** The same for a job that takes time. Returns a function that asks for another run. */
  follow(names, job) {
    const ask = latestOnly(job, this.signal);
    this.watch(names, ask);
    return ask;
  }
}
