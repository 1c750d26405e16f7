// Two ways in which an annotation goes wrong: true labels go missing, and false ones are added.
import {
  button,
  count,
  figure,
  h,
  percent,
  range,
  scale,
  slider,
  svg,
  symbol,
  text,
  toggle,
} from "./draw.js";
import { annotator, cardLegend, cards, tally } from "./cards.js";

/** One bar for all the labels, with a bracket above for the truth and one below for the record. */
function overlap({ missing, kept, added }, width) {
  const x = scale([0, missing + kept + added || 1], [1, width - 1]);
  function part(start, size, style) {
    const [left, right] = [x(start), x(start + size)];
    return h(
      "g",
      { class: style },
      h("rect.part", { x: left, y: 27, width: right - left, height: 22 }),
      text((left + right) / 2, 42.5, right - left > 34 ? count(size) : "", "middle"),
    );
  }
  const bracket = (start, size, y, lip) =>
    h("path.bracket", { d: `M${x(start)} ${y + lip}V${y}H${x(start + size)}v${lip}` });
  return svg(
    width,
    76,
    { "aria-label": `${missing} labels missing, ${kept} true and recorded, ${added} false` },
    [part(0, missing, "missing"), part(missing, kept, "kept"), part(missing + kept, added, "added")],
    bracket(0, missing + kept, 19, 4),
    text(0, 13, `the truth: ${count(missing + kept)} labels`),
    bracket(missing, kept + added, 57, -4),
    text(width, 72, `the record: ${count(kept + added)} labels`, "end"),
  );
}

export default figure((data, ui) => {
  const annotate = annotator(data);
  return ({ keep, noise, reveal, page }, width) => {
    const fates = annotate(keep, noise);
    const counts = tally(fates);
    const { kept, missing, added } = counts;
    const columns = width < 440 ? 3 : width < 640 ? 4 : 6;
    const size = Math.min(2 * columns, data.pictures.length);
    const shown = range(size).map((at) => (page * size + at) % data.pictures.length);
    const share = (name, value, trait) => ({
      name,
      value,
      text: percent(value),
      set: (to) => ui.set({ [trait]: to }),
    });
    return {
      title: "How an annotation goes wrong",
      numbers: counts,
      body: [
        h(
          "div.controls",
          {},
          slider(["True labels kept, ", symbol("c")], share("Share of true labels kept", keep, "keep")),
          slider(
            ["False labels added, ", symbol("ρ")],
            share("Chance that a false label is added", noise, "noise"),
          ),
        ),
        h(
          "div.controls",
          {},
          toggle("Show the mistakes", reveal, (to) => ui.set({ reveal: to })),
          size < data.pictures.length && button("Other pictures", () => ui.set({ page: page + 1 })),
        ),
        cards(data, fates, shown, columns, reveal),
        cardLegend(reveal),
        overlap(counts, width),
      ],
      status: [
        `Over ${count(fates.length / data.names.length)} pictures, `,
        missing
          ? `${percent(missing / (missing + kept))} of the true labels are missing`
          : "no true label is missing",
        added
          ? ` and ${percent(added / (added + kept))} of the recorded labels are false. `
          : " and no recorded label is false. ",
        missing && added ? "Neither an observed label nor a blank can be trusted." : "",
        missing && !added ? "An observed label is true, but a blank only means unknown." : "",
        added && !missing ? "A blank means no, but an observed label is only a candidate." : "",
      ].join(""),
    };
  };
});
