// A recorded PML-MD run: the confidence of every candidate in a sample of rows, to play or scrub.
import {
  button,
  bytes,
  choice,
  clamp,
  columnWidth,
  figure,
  fixed,
  floats,
  h,
  key,
  listed,
  nearest,
  panel,
  player,
  range,
  rule,
  scale,
  sum,
  svg,
  text,
  timeChart,
} from "./draw.js";

const BINS = 10;
const ROW_HEIGHT = 24;
const KINDS = { true: "true candidate", false: "false candidate", sky: "candidate" };

/** At most ten letters. The end is kept, since long names often differ only there. */
function shorten(name) {
  const letters = [...name];
  return letters.length > 10 ? [...letters.slice(0, 6), "…", ...letters.slice(-3)].join("") : name;
}

/** Move positions apart until they are `gap` from each other and no lower than `floor`, keeping their order. */
function spread(positions, gap, floor) {
  const order = range(positions.length).sort((a, b) => positions[a] - positions[b]);
  const placed = [];
  order.forEach(
    (index, rank) => (placed[index] = Math.max(positions[index], rank ? placed[order[rank - 1]] + gap : 0)),
  );
  order.reverse().forEach((index, rank) => (placed[index] = Math.min(placed[index], floor - rank * gap)));
  return placed;
}

export default figure((data, ui) => {
  const { names, rows, epochs, pictures } = data;
  const q = names.length;
  const known = data.truth != null;
  const truth = known && bytes(data.truth);
  const packed = bytes(data.confidence);
  // Only candidates are stored, one after another, each with a byte for every frame.
  const all = [];
  bytes(data.observed).forEach((candidate, at) => {
    if (!candidate) return;
    const values = Array.from(
      packed.subarray(all.length * epochs.length, (all.length + 1) * epochs.length),
      (byte) => byte / 255,
    );
    all.push({
      row: Math.floor(at / q),
      label: at % q,
      values,
      style: !known ? "sky" : truth[at] ? "true" : "false",
    });
  });
  const byRow = rows.map((_, row) => all.filter((entry) => entry.row === row));
  const kinds = known ? ["true", "false"] : ["sky"];
  const curves = Object.fromEntries(
    Object.entries(data.curves).map(([name, values]) => [name, floats(values)]),
  );

  function matrix(selected, at, width, pageSize) {
    const first = selected - (selected % pageSize);
    const shown = range(Math.min(pageSize, rows.length - first)).map((offset) => first + offset);
    const left = pictures ? 30 : 10 + 6.5 * String(Math.max(...rows)).length;
    const upright = names.every((name) => name.length <= 2);
    const step = Math.min((width - left - 4) / q, 44);
    const x = (label) => left + (label + 0.5) * step;
    const diameter = Math.min(step - 1, ROW_HEIGHT - 5);
    // A mark's area is its confidence. Shape repeats colour: a square is true, a disc is false.
    function mark({ label, values, style }) {
      const full = style === "false" ? diameter : diameter * Math.sqrt(Math.PI / 4);
      const box = (size, extra) =>
        h("rect", {
          x: x(label) - size / 2,
          y: (ROW_HEIGHT - size) / 2,
          width: size,
          height: size,
          rx: style === "false" ? size / 2 : 1.5,
          class: `${style} ${extra}`,
        });
      return [box(full, "outline"), box(+(full * Math.sqrt(values[at])).toFixed(2), "solid")];
    }
    const thumbnail = { x: 4, y: 2, width: 20, height: 20 };
    const face = (row) =>
      svg(
        width,
        ROW_HEIGHT,
        { "aria-label": `Row ${rows[row]}` },
        pictures
          ? [h("rect.shade", thumbnail), h("image.picture", { href: pictures[row], ...thumbnail })]
          : text(left - 5, 16, rows[row], "tick end"),
        byRow[row].map(mark),
      );
    const top = upright ? 16 : 8 + 5.6 * Math.min(10, Math.max(...names.map((name) => name.length)));
    const heading = (name, label) =>
      upright
        ? text(x(label), 11, name, "tick middle")
        : text(0, 0, [shorten(name), h("title", {}, name)], "tick", {
            transform: `translate(${x(label) + 4} ${top - 3}) rotate(-90)`,
          });
    const pages = Math.ceil(rows.length / pageSize);
    const turn = (by) => () => ui.set({ row: rows[((first / pageSize + by + pages) % pages) * pageSize] });
    return [
      pages > 1 &&
        h(
          "div.controls.pages",
          {},
          button("‹", turn(-1), { "aria-label": "Previous rows" }),
          h("span.note", {}, `${first + 1} to ${first + shown.length} of ${rows.length} sampled rows`),
          button("›", turn(1), { "aria-label": "Next rows" }),
        ),
      svg(width, top, { "aria-hidden": true }, names.map(heading)),
      choice({
        name: "Row",
        group: ui.id,
        style: "matrix",
        faces: shown.map(face),
        chosen: selected - first,
        set: (to) => ui.set({ row: rows[first + to] }),
      }),
    ];
  }

  function paths(selected, epoch, width) {
    const entries = byRow[selected];
    const right = 16 + 6.5 * Math.min(10, Math.max(...names.map((name) => name.length)));
    const chartWidth = pictures ? width - 80 : width;
    function labels({ y, bottom }, at) {
      const named = [...entries].sort((a, b) => b.values[at] - a.values[at]).slice(0, 11);
      const heights = spread(
        named.map(({ values }) => y(values[at]) + 4),
        11.5,
        bottom + 6,
      );
      return named.map(({ label, style }, rank) =>
        text(chartWidth - right + 9, heights[rank], shorten(names[label]), `tinted strong ${style}`),
      );
    }
    return h(
      "div.detail",
      {},
      pictures && h("img.picture", { src: pictures[selected], alt: `The picture of row ${rows[selected]}` }),
      timeChart({
        name: `Confidences of row ${rows[selected]} by epoch`,
        epochs,
        epoch,
        series: entries.map(({ values, style }) => ({
          values,
          style: style === "false" ? "false dashed thin" : style,
        })),
        width: chartWidth,
        height: 190,
        yDomain: [0, 1],
        right,
        over: labels,
      }),
    );
  }

  function histogram(at, width) {
    const counts = kinds.map((style) => {
      const bins = range(BINS).map(() => 0);
      for (const entry of all)
        if (entry.style === style) bins[clamp(Math.floor(entry.values[at] * BINS), 0, BINS - 1)] += 1;
      return bins;
    });
    const x = scale([0, BINS], [36, width - 10]);
    const [axis, reach] = known ? [44, 40] : [84, 80];
    const shares = counts.map((bins) => bins.map((value) => value / (sum(bins) || 1)));
    const tallest = Math.max(...shares.flat()) || 1;
    function bars(bins, side) {
      return bins.map((share, bin) => {
        const height = (reach * share) / tallest;
        return h("rect.solid", {
          x: x(bin) + 1,
          y: side ? axis + 1 : axis - 1 - height,
          width: x(1) - x(0) - 2,
          height,
          class: kinds[side],
        });
      });
    }
    return svg(
      width,
      102,
      {
        "aria-label": counts
          .map((bins, side) => `${KINDS[kinds[side]]}s by tenths of confidence: ${bins.join(", ")}`)
          .join("; "),
      },
      rule(x(0), axis, x(BINS), axis, "axis"),
      shares.map(bars),
      known && [text(30, axis - 6, "true", "tick end"), text(30, axis + 14, "false", "tick end")],
      [0, 0.5, 1].map((value) => text(x(value * BINS), 99, value, "tick middle")),
    );
  }

  return (state, width) => {
    const at = nearest(epochs, state.epoch);
    const epoch = epochs[at];
    const selected = rows.indexOf(state.row);
    const side = columnWidth(width);
    const now = Object.fromEntries(
      Object.entries(curves).map(([name, values]) => [name, values[nearest(data.curve_epochs, epoch)]]),
    );
    const means =
      "confidence_true" in curves
        ? [
            ["confidence_true", "true", "true"],
            ["confidence_false", "false", "false dashed"],
          ]
        : [["mean_confidence", "all candidates", "sky"]];
    const ranked = [...byRow[selected]].sort((a, b) => b.values[at] - a.values[at]);
    const told = ranked
      .slice(0, 6)
      .map(
        ({ label, values, style }) => `“${names[label]}” ${fixed(values[at])}${known ? ` (${style})` : ""}`,
      );
    if (ranked.length > 6) told.push(`${ranked.length - 6} more`);
    return {
      title: "Confidences during a PML-MD run",
      numbers: {
        ...now,
        epoch,
        confidence: range(q).map(
          (label) => byRow[selected].find((entry) => entry.label === label)?.values[at] ?? 0,
        ),
      },
      body: [
        player(ui, epochs, epoch),
        h(
          "div.columns",
          {},
          panel(
            "Confidence, as area: choose a row",
            kinds.map((style) => key(`${style === "false" ? "dot large" : "box"} ${style}`, KINDS[style])),
            matrix(selected, at, side, width < 560 ? 8 : 17),
          ),
          h(
            "div",
            {},
            panel(`The candidates of row ${state.row}, by epoch`, null, paths(selected, epoch, side)),
            panel("Share of candidates, by confidence", null, histogram(at, side)),
            panel(
              "Mean confidence over all rows",
              means.map(([name, words, style]) => key(`stroke ${style}`, words, fixed(now[name]))),
              timeChart({
                name: "Mean confidence by epoch",
                epochs: data.curve_epochs,
                epoch,
                series: means.map(([name, , style]) => ({ values: curves[name], style })),
                width: side,
                height: 120,
                yDomain: [0, 1],
              }),
            ),
          ),
        ),
        h(
          "p.note",
          {},
          data.best_epoch != null &&
            data.best_epoch < epochs.at(-1) &&
            `The model kept epoch ${data.best_epoch}. `,
          data.origin,
        ),
      ],
      status:
        `Epoch ${epoch}: the mean confidence is ${listed(means.map(([name, words]) => `${fixed(now[name])} for ${known ? `${words} candidates` : words}`))}. ` +
        (told.length
          ? `Row ${state.row} has ${listed(told)}.`
          : `Row ${state.row} has no candidate among these labels.`),
    };
  };
});
