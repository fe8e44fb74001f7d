// The start of the page: read the URL, and open the map that it names.
//
// view.js holds all that the user has chosen. viewer.js hands it to the page's parts, each of which
// sets some fields and watches others. The folder map/ draws, and knows nothing of them.

import { attempt } from "./activity.js";
import { readAddress } from "./address.js";
import { forgetProblems, problem, report } from "./alerts.js";
import { listMaps, MapApi } from "./api.js";
import { byId, offer } from "./elements.js";
import { Renderer } from "./map/renderer.js";
import { firstDeparture } from "./traveler.js";
import { View } from "./view.js";
import { Viewer } from "./viewer.js";

let renderer = null;
let visit = new AbortController(); // of one map: ending it stops all work on that map

function open() {
  visit.abort();
  visit = new AbortController();
  forgetProblems();
  byId("controls").inert = true;
  byId("result").hidden = true;
  attempt(() => showMap(readAddress(), visit.signal), { retry: open });
}

async function showMap(fields, signal) {
  const { maps, may_edit } = await listMaps(signal);
  if (!maps.length) {
    throw problem("The database has no map.", "Make one with 'hexdb demo' or 'hexdb load'.");
  }
  // An old link may name what is gone. The page then says so, and shows the rest.
  const gone = [];
  function choose(kind, known, usual) {
    if (known.includes(fields[kind])) return;
    if (fields[kind]) gone.push(`There is no ${kind} “${fields[kind]}”.`);
    fields[kind] = usual;
  }
  const names = (things) => things.map(({ name }) => name);

  choose("map", maps, maps.includes("earth") ? "earth" : maps[0]);
  if (gone.length) Object.assign(fields, { at: null, span_m: null, start: null, end: null });
  offer(byId("map"), maps, fields.map);
  const api = new MapApi(fields.map, signal);
  const map = await api.get("");
  choose("layer", names(map.layers), null);
  if (!fields.profile && !fields.start) {
    fields.profile = map.usual_profile;
    fields.depart_at ??= firstDeparture(map, fields.profile);
  }
  choose("profile", names(map.profiles), "distance");

  renderer ??= new Renderer(byId("surface"));
  new Viewer(api, map, new View(map, fields, signal), renderer, may_edit);
  byId("controls").inert = false;
  if (gone.length) report(problem(gone.join(" "), "Choose another in the panel."));
}

byId("map").onchange = ({ target }) => {
  history.pushState(null, "", `#${new URLSearchParams({ map: target.value })}`);
  open();
};
addEventListener("hashchange", open);
open();
