// Building the page. Strings only ever become text nodes, so a label cannot become markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** A table of [name, value] rows. */
export function facts(rows) {
  const cells = rows.flatMap(([name, value]) => [
    element("dt", "", name),
    element("dd", "", value),
  ]);
  return element("dl", "", ...cells);
}

export function swatch(color, name) {
  const chip = element("i", "");
  chip.style.background = color;
  return element("span", "", chip, name);
}

/** Fill a select with [value, text] options, and choose one. */
export function offer(select, options, chosen) {
  select.replaceChildren(...options.map(([value, text = value]) => new Option(text, value)));
  select.value = chosen ?? "";
}
