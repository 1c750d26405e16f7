// One column of an experiment's results at a time, with the paper's figures beside ours.
import { choice, figure, fixed, h, key } from "./draw.js";

const MARKS = { 1: ["●", "worse than"], 0: ["", "level with"], "-1": ["○", "better than"] };

export default figure(({ tables, metrics, control }, ui) => {
  const datasets = Object.keys(tables);
  return ({ dataset, setting, metric }) => {
    const settings = Object.keys(tables[dataset]);
    const shown = settings.includes(setting) ? setting : settings[0];
    const rows = tables[dataset][shown][metric];
    const { title, higher } = metrics[metric];
    const top = Math.max(...rows.flatMap(([, ours, , , paper]) => [ours ?? 0, paper ?? 0])) || 1;
    const count = (mark) => rows.filter((row) => row[3] === mark).length;

    const pick = (name, trait, values, chosen, faces = values) =>
      choice({
        name,
        group: `${ui.id}-${trait}`,
        faces,
        chosen: values.indexOf(chosen),
        set: (at) => ui.set({ [trait]: values[at] }),
      });
    const bar = (value, style) =>
      value != null && h("span.length", { class: style, style: `width:${(100 * value) / top}%` });
    const row = ([method, ours, spread, mark, paper]) =>
      h(
        "tr",
        { class: method === control ? "control" : "" },
        h("th", { scope: "row" }, method),
        h("td", {}, ours == null ? "not run" : fixed(ours, 3) + (spread == null ? "" : ` ± ${fixed(spread, 3)}`)),
        h("td", { title: mark == null ? null : `${MARKS[mark][1]} ${control}` }, mark == null ? "" : MARKS[mark][0]),
        h("td", {}, paper == null ? "–" : fixed(paper, 3)),
        h("td.lengths", { "aria-hidden": "true" }, bar(ours, "ours"), bar(paper, "theirs")),
      );
    const names = Object.keys(metrics);
    const faces = names.map((name) => metrics[name].title);
    const heads = ["method", "ours", "test", "paper"].map((word) => h("th", { scope: "col" }, word));
    const keys = [key("stroke true", "ours"), key("stroke missing", "paper")];

    return {
      title: "Our results beside the paper's",
      numbers: { rows },
      body: [
        pick("Data set", "dataset", datasets, dataset),
        pick("Noise", "setting", settings, shown),
        pick("Metric", "metric", names, metric, faces),
        h(
          "table.drawing.results",
          {},
          h("caption", {}, `${dataset}, ${shown}: ${title} (${higher ? "higher" : "lower"} is better)`),
          h("thead", {}, h("tr", {}, heads, h("td.lengths", {}, keys))),
          h("tbody", {}, rows.map(row)),
        ),
      ],
      status: rows.some((each) => each[1] != null)
        ? `By paired t-tests, ${control} wins against ${count(1)} (●), ties with ${count(0)} and loses to ${count(-1)} (○).`
        : `${dataset} was not run: it cannot be downloaded, and runs from a file that you supply.`,
    };
  };
});
