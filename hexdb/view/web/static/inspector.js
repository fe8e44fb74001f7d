// The card that tells of the part under the pointer.

import { byId, element, facts } from "./elements.js";
import * as words from "./words.js";

const ID_COLUMNS = ["cell_a", "cell_b", "corner_a", "corner_b"];

export function showPart(part, pixel, camera, unit) {
  const card = byId("inspector");
  card.hidden = !part;
  if (!part) return;
  const rows = Object.entries(part.values).map(([name, value]) => [name, spell(name, value)]);
  if (part.cost !== null) rows.push(["cost to reach", words.cost(part.cost, unit)]);
  card.replaceChildren(
    element("h2", "", `${part.kind} ${part.id}`),
    element("p", "note", camera.rounded(part.center).join(", ")),
    facts(rows),
    ...(part.marks.length ? [facts(part.marks.map(describeMark))] : []),
  );
  const isInTheWay =
    pixel[0] > camera.width - card.offsetWidth - 40 && pixel[1] < card.offsetHeight + 40;
  card.classList.toggle("aside", isInTheWay);
}

function spell(name, value) {
  if (value === null) return "no value";
  return typeof value === "number" && !ID_COLUMNS.includes(name)
    ? words.number(value)
    : String(value);
}

function describeMark({ kind, value, profile, scenario, label }) {
  const terms = [value, profile && `for ${profile}`, scenario && `in ${scenario}`];
  return [[kind, ...terms.filter((term) => term !== null)].join(" "), label ?? ""];
}
