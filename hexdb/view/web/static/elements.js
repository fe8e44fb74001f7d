// Building the page. Strings only ever become text nodes, so a label cannot become markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

export const note = (text) => element("p", "note", text);

/** A table of [name, value] rows. A row that is falsy is left out. */
export function facts(rows) {
  const cells = rows
    .filter(Boolean)
    .flatMap(([name, value]) => [element("dt", "", name), element("dd", "", value)]);
  return element("dl", "", ...cells);
}

export function swatch(color, name) {
  const chip = element("i", "");
  chip.style.background = color;
  return element("span", "", chip, name);
}

/** A list of [color, name] entries. */
export function swatches(entries) {
  return element("div", "swatches", ...entries.map((entry) => swatch(...entry)));
}

/** Fill a select with names or [value, text] pairs, and choose one. */
export function offer(select, options, chosen) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  select.replaceChildren(...pairs.map(([value, text]) => new Option(text, value)));
  select.value = chosen ?? "";
}

/** Show or hide a control, with the label around it. */
export function reveal(id, isShown) {
  byId(id).closest("label, fieldset").hidden = !isShown;
}

/** The handler for a button that hides itself, and so must hand the keyboard's focus on. */
export function thenToMap(handler) {
  return () => {
    handler();
    byId("overlay").focus();
  };
}
