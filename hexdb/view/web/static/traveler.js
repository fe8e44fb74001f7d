// Who travels: the profile, and the scenarios that are on.

import { byId, element, offer, reveal } from "./elements.js";
import * as words from "./words.js";

/** The time of a timed profile's first slice, and null for any other. */
export function firstDeparture(map, profile) {
  return new Map(Object.entries(map.timed_profiles)).get(profile)?.find(Boolean) ?? null;
}

export function offerProfiles({ map, view }) {
  const names = map.profiles.map(({ name }) => name);
  offer(byId("profile"), names, view.profile);
  byId("profile").onchange = ({ target: { value: profile } }) => {
    const first = firstDeparture(map, profile);
    const depart_at = first ? (view.depart_at ?? first) : null;
    view.set({ profile, depart_at, max_cost: null }); // a limit is in the old profile's unit
  };
}

/** A switch for each scenario that changes anything for the profile, or that has been on. */
export function offerScenarios({ map, view }) {
  const profilesOf = new Map(Object.entries(map.scenario_profiles));
  const used = new Set();
  const switches = new Map();
  byId("scenarios").replaceChildren();

  view.watch(["scenario", "profile"], () => {
    view.scenario.forEach((name) => used.add(name));
    const idle = [...profilesOf].filter(
      ([name, profiles]) =>
        !used.has(name) && profiles.every((profile) => profile && profile !== view.profile),
    );
    for (const name of new Set([...profilesOf.keys(), ...used])) {
      if (!switches.has(name)) switches.set(name, addSwitch(name, view));
      switches.get(name).checked = view.scenario.includes(name);
      switches.get(name).parentElement.hidden = idle.some(([other]) => other === name);
    }
    const theirs = [...new Set(idle.flatMap(([, profiles]) => profiles))].join(", ");
    byId("other-scenarios").textContent =
      theirs && `${words.count(idle.length, "scenario")} only for ${theirs}.`;
    const count = switches.size - idle.length;
    byId("scenario-count").textContent = count ? words.count(count, "scenario") : "";
    reveal("scenarios", switches.size);
  });
}

function addSwitch(name, view) {
  const box = Object.assign(element("input", ""), { type: "checkbox", role: "switch" });
  box.onchange = () => {
    const others = view.scenario.filter((other) => other !== name);
    view.set({ scenario: box.checked ? [...others, name] : others });
  };
  const text = Object.assign(element("span", "", name), { title: name });
  byId("scenarios").append(element("label", "", box, text));
  return box;
}
