// The whole problem on one slider, from an annotator who skips labels to one who ticks too many.
import { figure, h, percent, range, toggle, track } from "./draw.js";
import { annotator, cardLegend, cards, tally } from "./cards.js";

export default figure((data, ui) => {
  const annotate = annotator(data);
  return ({ annotator: habit, reveal }, width) => {
    const rates = { keep: 1 + 0.9 * Math.min(habit, 0), noise: 0.6 * Math.max(habit, 0) };
    const fates = annotate(rates.keep, rates.noise);
    const counts = tally(fates);
    const { kept, missing, added } = counts;
    const columns = width < 600 ? 3 : 6;
    const side = Math.sign(habit);
    const summary = [
      `${percent(missing / (missing + kept) || 0)} of the true labels are missing`,
      "Every label is right",
      `${percent(added / (added + kept) || 0)} of the recorded labels are false`,
    ][side + 1];
    const moral = [
      "What is recorded is right, but a blank no longer means no.",
      "Real annotation is seldom like this: move the slider either way.",
      "The true ones are all there, hidden among the candidates.",
    ][side + 1];
    const stops = ["← skips labels", width < 440 ? "perfect" : "a perfect annotator", "ticks too many →"];
    const stop = (words, at) => h("span", { class: at - 1 === side ? "current" : "" }, words);
    return {
      title: "Pictures labelled by an imperfect annotator",
      numbers: { ...counts, ...rates },
      body: [
        h(
          "div.spectrum",
          {},
          h("div.stops", { "aria-hidden": true }, stops.map(stop)),
          track({
            name: "The annotator, from skipping labels to ticking too many",
            min: -1,
            step: 0.1,
            value: habit,
            text: summary,
            set: (to) => ui.set({ annotator: to }),
          }),
        ),
        cards(data, fates, range(data.pictures.length), columns, reveal),
        h(
          "div.controls",
          {},
          cardLegend(reveal),
          toggle("Show the mistakes", reveal, (to) => ui.set({ reveal: to })),
        ),
      ],
      status: `${summary}. ${moral}`,
    };
  };
});
