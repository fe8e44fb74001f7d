// The slider through a layer's slices of time.

import { attempt, pause } from "./activity.js";
import { byId } from "./elements.js";
import * as words from "./words.js";

const SLICE_MS = 600;
const UNDATED = "0001-01-02T00:00:00Z"; // a timeless slice is in force before all others

export function offerTimeline({ map, view, stage }) {
  const slices = new Map(Object.entries(map.slices));
  const slider = byId("slice");
  let times = [];
  let playing = null;

  const show = (index) => view.set({ time: times[index] ?? UNDATED });

  function setPlaying(run) {
    playing = run;
    byId("play").textContent = run ? "Pause" : "Play";
  }

  /** To the last slice. Each stays until all of it has been drawn. */
  async function play() {
    const run = Symbol();
    setPlaying(run);
    const first = (slider.valueAsNumber + 1) % times.length;
    for (let index = first; playing === run && !view.signal.aborted; index++) {
      show(index);
      if (index === times.length - 1) return setPlaying(null);
      await Promise.all([stage.painted(), pause(SLICE_MS)]);
    }
  }

  byId("play").onclick = () => (playing ? setPlaying(null) : attempt(play));
  slider.oninput = () => {
    setPlaying(null);
    show(slider.valueAsNumber);
  };

  view.watch(["layer"], () => {
    setPlaying(null);
    times = slices.get(view.layer) ?? [];
    byId("timeline").hidden = !times.length;
    byId("play").hidden = slider.hidden = times.length < 2;
    slider.max = times.length - 1;
  });
  view.watch(["layer", "time"], () => {
    if (!times.length) return;
    const now = view.time ? Date.parse(view.time) : Infinity;
    const index = times.findLastIndex((time) => !time || Date.parse(time) <= now);
    if (index < 0) return show(0);
    const clock = words.clockFor(times.filter(Boolean));
    slider.value = index;
    byId("date").value = slider.ariaValueText = times[index] ? clock(times[index]) : "undated";
  });
}
