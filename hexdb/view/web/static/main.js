// The start of the page: read the URL, and open the map that it names.

import { hideError, problem, showError, track } from "./activity.js";
import { readAddress } from "./address.js";
import { listMaps, MapApi } from "./api.js";
import { byId } from "./elements.js";
import { Viewer } from "./viewer.js";

async function start() {
  const view = readAddress();
  const server = await listMaps();
  if (!server.maps.length) {
    throw problem("The database has no map.", "Make one with 'hexdb demo' or 'hexdb load'.");
  }
  // An old link may name what is gone. The page then says so, and shows the rest.
  const gone = [];
  function choose(kind, known, usual) {
    if (known.includes(view[kind])) return;
    if (view[kind]) gone.push(`There is no ${kind} “${view[kind]}”.`);
    view[kind] = usual;
  }
  const names = (things) => things.map(({ name }) => name);

  choose("map", server.maps, server.maps.includes("earth") ? "earth" : server.maps[0]);
  if (gone.length) Object.assign(view, { at: null, span_m: null, start: null, end: null });
  const api = new MapApi(view.map);
  const map = await api.get("");
  choose("layer", names(map.layers), null);
  choose("profile", names(map.profiles), "distance");
  new Viewer(server, api, map, view);
  if (gone.length) showError(problem(gone.join(" "), "Choose another in the panel."));
}

byId("dismiss").onclick = hideError;
addEventListener("hashchange", () => location.reload());
track(start());
