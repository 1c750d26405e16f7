// Pictures with their true, missing and false labels: shared by the annotation and problem figures.
import { bytes, h, key, listed, range } from "./draw.js";

/**
 * What becomes of every entry: "kept", "missing", "added" or "absent". Each entry has one fixed lot from 0 to 99,
 * so that moving a slider adds to the mistakes on show and does not deal them afresh.
 */
export function annotator(data) {
  const truth = bytes(data.truth);
  const lots = bytes(data.lots);
  return (keep, noise) =>
    Array.from(truth, (present, at) => {
      const lot = (lots[at] + 0.5) / 100;
      return present ? (lot < keep ? "kept" : "missing") : lot < noise ? "added" : "absent";
    });
}

export function tally(fates) {
  const counts = { kept: 0, missing: 0, added: 0, absent: 0 };
  for (const fate of fates) counts[fate] += 1;
  return counts;
}

/** The cards of the pictures `places`. Unless `reveal` is set they show only what a learner would be told. */
export function cards(data, fates, places, columns, reveal) {
  const { names } = data;
  // Short names all keep a fixed place; long ones appear only where they have something to say.
  const slots = names.length <= 15 && names.every((name) => name.length <= 2);
  const seen = reveal ? {} : { kept: "recorded", added: "recorded", missing: "absent" };
  function card(place) {
    const row = data.rows[place];
    const own = range(names.length).map((j) => fates[row * names.length + j]);
    const shown = own.map((fate) => seen[fate] ?? fate);
    const say = (fate, words) =>
      shown.includes(fate) && `${words} ${listed(names.filter((_, j) => shown[j] === fate))}`;
    const told = [
      say("recorded", "recorded"),
      say("kept", "true and recorded"),
      say("missing", "missing"),
      say("added", "false"),
    ];
    const chip = (fate, j) =>
      (slots || fate !== "absent") && h("span.chip", { class: fate, title: names[j] }, names[j]);
    return h(
      "div.card",
      { role: "img", "aria-label": `Picture ${place + 1}: ${told.filter(Boolean).join("; ") || "no label"}` },
      h("img.picture", { src: data.pictures[place], alt: "" }),
      h("div", { class: slots ? "chips slots" : "chips" }, shown.map(chip)),
    );
  }
  return h("div.cards", { style: `--columns:${columns}` }, places.map(card));
}

export const cardLegend = (reveal) =>
  h(
    "div.legend",
    {},
    reveal
      ? [
          key("chip kept", "true and recorded"),
          key("chip missing", "true but missing"),
          key("chip added", "false but recorded"),
        ]
      : [key("chip recorded", "recorded"), key("chip absent", "not recorded")],
  );
