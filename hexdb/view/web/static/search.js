// The Route and Reach tools: their places and options, and asking for the answer.

import { hideAnswer, showReach, showRoute } from "./answer.js";
import { byId, reveal, thenToMap } from "./elements.js";
import * as words from "./words.js";

const PLACES = ["mode", "start", "end"];
const OPTIONS = ["profile", "isOnLattice", "depart_at", "smooth", "max_cost"];

export class Search {
  #reachKey = null;

  constructor({ api, map, view, stage }) {
    Object.assign(this, { api, map, view, stage });
    this.#offerOptions();
    view.watch(PLACES, () =>
      stage.show({ pins: this.#pins.map((name) => view[name]), blamed: [] }),
    );
    const ask = view.follow([...PLACES, ...OPTIONS, "scenario", "editCount"], () => this.#answer());
    api.onLostReach = (key) => {
      if (key !== this.#reachKey) return;
      this.#reachKey = null;
      ask();
    };
    byId("clear").onclick = thenToMap(() => this.cancel());
  }

  get prompt() {
    const { mode, start, end } = this.view;
    if (mode === "reach") return start ? "Drag A, or pick another place." : "Pick where to start.";
    if (!start) return "Pick where the route starts.";
    return end ? "Drag A or B, or pick a new start." : "Now pick where it ends.";
  }

  click(place) {
    const { mode, start, end } = this.view;
    this.view.set(mode !== "reach" && start && !end ? { end: place } : { start: place, end: null });
  }

  /** If a pin is at the pixel, a function that moves it. */
  grab(pixel) {
    const { view } = this;
    const { camera } = this.stage;
    const name = this.#pins.findLast((pin) => camera.isAt(view[pin], pixel));
    return name && ((to) => view.set({ [name]: camera.placeAt(...to) ?? view[name] }));
  }

  cancel() {
    this.view.set({ start: null, end: null });
  }

  get #pins() {
    const names = this.view.mode === "reach" ? ["start"] : ["start", "end"];
    return this.view.start ? names.filter((name) => this.view[name]) : [];
  }

  get #takesDeparture() {
    return Object.hasOwn(this.map.timed_profiles, this.view.profile) && !this.view.isOnLattice;
  }

  /** The name of the unit in which a limit is typed, and its size in the profile's own. */
  get #limitUnit() {
    const { unit } = this.view;
    const isFine = this.map.spacing_m < 300;
    if (unit === "m" && !isFine) return ["km", 1000];
    if (!words.SECONDS.has(unit)) return [unit, 1];
    const typed = isFine ? "min" : "h";
    return [typed, words.SECONDS.get(typed) / words.SECONDS.get(unit)];
  }

  #offerOptions() {
    const { view, map } = this;
    byId("lattice").onchange = ({ target }) =>
      view.set({ search: target.checked ? "lattice" : "ground" });
    byId("smooth").onchange = ({ target }) => view.set({ smooth: target.checked });
    byId("limit").onchange = ({ target }) => {
      if (!target.reportValidity()) return;
      const max_cost = Number((target.value * this.#limitUnit[1]).toPrecision(15));
      view.set({ max_cost: target.value ? max_cost : null });
    };
    byId("departure").onchange = ({ target }) =>
      view.set({ depart_at: target.value ? `${target.value}Z` : null });

    view.watch(["mode", ...OPTIONS], () => {
      const { max_cost, depart_at } = view;
      const [unit, size] = this.#limitUnit;
      byId("lattice").checked = view.isOnLattice;
      byId("lattice").disabled = map.lattice_profiles.includes(view.profile);
      byId("smooth").checked = view.smooth;
      byId("limit").value = max_cost === null ? "" : Number((max_cost / size).toPrecision(12));
      byId("limit-name").textContent = unit ? `Limit (${unit})` : "Limit";
      if (byId("departure") !== document.activeElement) {
        byId("departure").valueAsNumber = Date.parse(depart_at);
      }
      reveal("smooth", view.isOnLattice && view.mode !== "reach");
      reveal("limit", view.mode === "reach");
      reveal("departure", this.#takesDeparture);
    });
  }

  async #answer() {
    const { view } = this;
    const { mode, start, end, profile, scenario, smooth, max_cost, isOnLattice, unit } = view;
    const depart_at = this.#takesDeparture ? view.depart_at : null;
    const ask = async (path, options) => {
      const parameters = { start, profile, scenario, depart_at, ...options };
      return { ...(await this.api.get(path, parameters)), unit, depart_at, isOnLattice };
    };
    let route = null;
    let reach = null;
    byId("result").ariaBusy = "true";
    try {
      if (start && mode === "reach") {
        reach = await ask(isOnLattice ? "/reach" : "/isochrones", { max_cost });
      } else if (start && end) {
        route = await (isOnLattice ? ask("/route", { end, smooth }) : ask("/travel", { end }));
      }
    } finally {
      // After an error too, so that an old answer never passes for the new one.
      if (!view.signal.aborted) this.#show(route, reach);
    }
  }

  #show(route, reach) {
    const { stage } = this;
    byId("result").ariaBusy = "false";
    if (route) showRoute(route);
    else if (reach) showReach(reach);
    else hideAnswer();

    // The lattice's cells are colored in their tiles, and isochrones are drawn over them.
    const [cells, isochrones] = reach?.isOnLattice ? [reach, null] : [null, reach];
    const blamed = route?.failure?.ends.map((name) => this.view[name]) ?? [];
    stage.show({ route: route?.lines, isochrones, blamed });
    if (cells || stage.style.reach) stage.recolor({ reach: cells });
    this.#reachKey = cells?.key;
  }
}
