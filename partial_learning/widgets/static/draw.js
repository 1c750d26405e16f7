// The drawing layer that every figure shares. A figure is a function from its state and width to a tree of
// nodes; `patch` makes the page match that tree, reusing elements so that focus and drags survive a redraw.

const SVG = "http://www.w3.org/2000/svg";

// ---- Trees

/** Describe an element: `h("p.note", {title: "..."}, children)`. Strings always become text, never markup. */
export function h(selector, attributes, ...children) {
  const [tag, ...names] = selector.split(".");
  const classes = [...names, ...(attributes?.class || "").split(" ")].filter(Boolean);
  return {
    tag,
    attributes: { ...attributes, class: classes.map((name) => `pl-${name}`).join(" ") || null },
    children: children.flat(Infinity).filter((child) => child != null && child !== false),
  };
}

function patch(parent, nodes) {
  nodes.forEach((node, index) => {
    const old = parent.childNodes[index];
    let el = old;
    if (old?.nodeName.toLowerCase() !== (node.tag ?? "#text").toLowerCase()) {
      const space = node.tag === "svg" ? SVG : parent.namespaceURI;
      el = node.tag ? document.createElementNS(space, node.tag) : document.createTextNode("");
      parent.insertBefore(el, old ?? null);
      old?.remove();
    }
    if (node.tag) update(el, node);
    else if (el.data !== String(node)) el.data = node;
  });
  while (parent.childNodes.length > nodes.length) parent.lastChild.remove();
}

function update(el, { attributes, children }) {
  const before = el.plAttributes ?? {};
  for (const name in { ...before, ...attributes }) {
    const value = attributes[name];
    if (name.startsWith("on")) el[name] = value ?? null;
    else if (name === "value" || name === "checked" || value === before[name]) continue;
    else if (value == null) el.removeAttribute(name);
    else el.setAttribute(name, value);
  }
  el.plAttributes = attributes;
  patch(el, children);
  // Last, because a slider clamps its value to the bounds that it has at the time.
  for (const name of ["value", "checked"]) if (name in attributes) el[name] = attributes[name];
}

/**
 * Make an anywidget module. `setup(data, ui)` runs once and returns `view(state, width)`, which returns
 * `{title, body, status, numbers}`: `status` tells the state in words, and `numbers` is what was computed.
 * `ui.set(changes)` writes to the state, whose keys are the traits of the Python object.
 */
export function figure(setup) {
  return {
    render({ model, el }) {
      const keys = model.get("_state_keys");
      const read = () => Object.fromEntries(keys.map((key) => [key, model.get(key)]));
      const stage = document.createElement("div");
      const style = Object.assign(document.createElement("style"), { textContent: model.get("_style") });
      let width = 0;
      let pending = false;
      const ui = {
        id: `pl-${Math.random().toString(36).slice(2)}`,
        timer: null,
        read,
        set(changes) {
          for (const key in changes) model.set(key, changes[key]);
          model.save_changes();
          ui.redraw();
        },
        redraw() {
          if (!pending) queueMicrotask(draw);
          pending = true;
        },
      };
      const view = setup(model.get("_data"), ui);
      function draw() {
        pending = false;
        width = stage.clientWidth || 640;
        const state = read();
        const { title, body, status, numbers } = view(state, width);
        const live = ui.timer ? "off" : "polite";
        const tree = h("div.body", { class: width < 560 ? "narrow" : "wide" }, body);
        patch(stage, [tree, h("p.status", { role: "status", "aria-live": live }, status)]);
        el.setAttribute("aria-label", title);
        el.pl = { state, numbers };
      }
      el.classList.add("pl-figure");
      el.classList.toggle("pl-grey", !!model.get("_data").grey);
      el.setAttribute("role", "group");
      el.replaceChildren(style, stage);
      // JupyterLab and slide decks would otherwise take these keys for their own navigation.
      stage.onkeydown = (event) => {
        const ours = /^(Arrow.*|Home|End|Page.*|Enter| )$/.test(event.key);
        if (ours && !(event.key === "Enter" && (event.shiftKey || event.ctrlKey))) event.stopPropagation();
      };
      // A finger on a handle drags it; anywhere else it scrolls the page.
      const hold = (event) => event.target.closest(".pl-handle") && event.preventDefault();
      stage.addEventListener("touchstart", hold, { passive: false });
      for (const key of keys) model.on(`change:${key}`, ui.redraw);
      const observer = new ResizeObserver(() => {
        if (stage.clientWidth && stage.clientWidth !== width) requestAnimationFrame(ui.redraw);
      });
      observer.observe(stage);
      draw();
      return () => {
        observer.disconnect();
        clearInterval(ui.timer);
        for (const key of keys) model.off(`change:${key}`, ui.redraw);
      };
    },
  };
}

/** Draw a figure on a page with no kernel, against a stand-in for the widget's model. */
export function mountStatic(module, el, values) {
  const nothing = () => {};
  const model = {
    get: (key) => values[key],
    set: (key, value) => (values[key] = value),
    save_changes: nothing,
    on: nothing,
    off: nothing,
  };
  module.render({ model, el });
}

// ---- Numbers

export const range = (n) => Array.from({ length: n }, (_, index) => index);
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const mean = (values) => sum(values) / values.length;
export const dot = (a, b) => sum(a.map((value, index) => value * b[index]));
export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
export const logit = (p) => Math.log(p / (1 - p));
export const replaced = (values, index, value) => values.map((old, at) => (at === index ? value : old));
export const bytes = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
export const floats = (base64) => Array.from(new Float32Array(bytes(base64).buffer));

/** The index of the value closest to `target`. */
export const nearest = (values, target) =>
  values.reduce(
    (best, value, at) => (Math.abs(value - target) < Math.abs(values[best] - target) ? at : best),
    0,
  );

/** A seeded source of uniform numbers in [0, 1) (Mulberry32). */
export function random(seed) {
  return () => {
    seed = (seed + 0x6d2b79f5) | 0;
    let t = Math.imul(seed ^ (seed >>> 15), 1 | seed);
    t = (t + Math.imul(t ^ (t >>> 7), 61 | t)) ^ t;
    return ((t ^ (t >>> 14)) >>> 0) / 2 ** 32;
  };
}

export const fixed = (value, digits = 2) =>
  Number.isFinite(value) ? (+value.toFixed(digits)).toFixed(digits).replace("-", "−") : "–";
export const signed = (value, digits = 2) => (+value.toFixed(digits) > 0 ? "+" : "") + fixed(value, digits);
export const percent = (share) => (Number.isFinite(share) ? `${Math.round(100 * share)}%` : "–");
export const count = (value) => (Number.isFinite(value) ? Math.round(value).toLocaleString("en") : "–");
export const brief = (value) =>
  Number.isFinite(value) ? String(+value.toPrecision(3)).replace("-", "−") : "–";
export const listed = (words) =>
  words.length < 2 ? words.join("") : `${words.slice(0, -1).join(", ")} and ${words.at(-1)}`;

// ---- Controls

/** A mathematical symbol, with an optional subscript. */
export const symbol = (letter, subscript) =>
  h("span.symbol", {}, letter, subscript && h("sub", {}, subscript));

/** A bare slider. `name` and `text` are what a screen reader says. */
export function track({ name, value, text, set, min = 0, max = 1, step = 0.01, ...rest }) {
  const oninput = (event) => set(+event.target.value);
  return h("input", {
    type: "range",
    min,
    max,
    step,
    value,
    "aria-label": name,
    "aria-valuetext": text,
    oninput,
    ...rest,
  });
}

export const slider = (label, options) =>
  h("label.slider", {}, h("span", {}, label), h("span.value", {}, options.text), track(options));

export const toggle = (label, checked, set, name) =>
  h(
    "label.toggle",
    {},
    h("input", {
      type: "checkbox",
      checked,
      "aria-label": name,
      onchange: (event) => set(event.target.checked),
    }),
    h("span", {}, label),
  );

export const button = (label, onclick, attributes) =>
  h("button.button", { type: "button", onclick, ...attributes }, label);

/** Radio buttons whose faces are `faces`. `group` is unique on the page, and `chosen` is an index. */
export function choice({ name, group, faces, chosen, set, style = "pills" }) {
  const option = (face, at) =>
    h(
      "label",
      { class: at === chosen ? "option chosen" : "option" },
      h("input", { type: "radio", name: group, checked: at === chosen, onchange: () => set(at) }),
      face,
    );
  return h("div", { class: style, role: "radiogroup", "aria-label": name }, faces.map(option));
}

/** A play button and a scrubber over `epochs`, which write to the state's `epoch`. */
export function player(ui, epochs, epoch) {
  const last = epochs.length - 1;
  ui.epochs = epochs;
  function stop() {
    clearInterval(ui.timer);
    ui.timer = null;
    ui.redraw();
  }
  function play() {
    // A reader who asks for less motion gets a few slow steps in place of an animation.
    const calm = matchMedia("(prefers-reduced-motion: reduce)").matches;
    const stride = Math.ceil(epochs.length / (calm ? 6 : 80));
    ui.timer = setInterval(
      () => {
        const next = Math.min(nearest(ui.epochs, ui.read().epoch) + stride, ui.epochs.length - 1);
        ui.set({ epoch: ui.epochs[next] });
        if (next === ui.epochs.length - 1) stop();
      },
      calm ? 1200 : clamp((7000 * stride) / epochs.length, 80, 400),
    );
    const at = nearest(epochs, epoch);
    ui.set({ epoch: epochs[at === last ? 0 : at + 1] });
  }
  const icon = ui.timer ? "M3 2h3.5v12H3zM9.5 2H13v12H9.5z" : "M4 1.5l10.5 6.5L4 14.5z";
  return h(
    "div.player",
    {},
    button(
      h("svg", { viewBox: "0 0 16 16", "aria-hidden": true }, h("path", { d: icon })),
      ui.timer ? stop : play,
      {
        class: "play",
        "aria-label": ui.timer ? "Pause" : "Play",
        disabled: last ? null : "",
      },
    ),
    track({
      name: "Epoch",
      max: last,
      step: 1,
      value: nearest(epochs, epoch),
      text: `epoch ${epoch}`,
      set(at) {
        stop();
        ui.set({ epoch: epochs[at] });
      },
    }),
    h("span.epoch", {}, "epoch ", h("span.value", {}, epoch)),
  );
}

/** Attributes that let a point of an SVG be dragged or moved with the arrow keys; `x` and `y` are scales. */
export function draggable({ name, point, x, y, move, step = 0.1 }) {
  const place = (a, b) => move([+clamp(a, ...x.domain).toFixed(2), +clamp(b, ...y.domain).toFixed(2)]);
  return {
    role: "slider",
    tabindex: 0,
    "aria-label": `${name}; the arrow keys move it`,
    "aria-valuemin": x.domain[0],
    "aria-valuemax": x.domain[1],
    "aria-valuenow": point[0],
    "aria-valuetext": `${fixed(point[0])} across, ${fixed(point[1])} up`,
    onpointerdown: (event) => event.currentTarget.setPointerCapture(event.pointerId),
    onpointermove(event) {
      if (!event.currentTarget.hasPointerCapture(event.pointerId)) return;
      const toSvg = event.currentTarget.ownerSVGElement.getScreenCTM().inverse();
      const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(toSvg);
      place(x.invert(at.x), y.invert(at.y));
    },
    onkeydown(event) {
      const way = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
      if (!way) return;
      event.preventDefault();
      place(point[0] + step * way[0], point[1] + step * way[1]);
    },
  };
}

// ---- Charts

export function scale([low, high], [start, end]) {
  const map = (value) => +(start + ((value - low) / (high - low)) * (end - start)).toFixed(2);
  map.invert = (pixel) => low + ((pixel - start) / (end - start)) * (high - low);
  map.domain = [low, high];
  return map;
}

function tickStep(span, most) {
  const power = 10 ** Math.floor(Math.log10(span / most));
  return power * [1, 2, 5, 10].find((factor) => span / (power * factor) <= most + 1e-9);
}

/** Round values between `low` and `high`, with at most `most` gaps between them. */
export function ticks([low, high], most = 4) {
  const step = tickStep(high - low, most);
  const first = Math.ceil(low / step - 1e-9);
  return range(Math.floor(high / step + 1e-9) - first + 1).map(
    (at) => +((first + at) * step).toPrecision(12),
  );
}

/** An interval with round ends that holds zero and every finite value. */
export function extent(values) {
  const finite = values.filter(Number.isFinite);
  const low = finite.reduce((a, b) => Math.min(a, b), 0);
  const high = finite.reduce((a, b) => Math.max(a, b), 0);
  if (low === high) return [0, 1];
  const step = tickStep(high - low, 10);
  return [Math.floor(low / step + 1e-6) * step, Math.ceil(high / step - 1e-6) * step];
}

export const svg = (width, height, attributes, ...children) =>
  h(
    "svg.drawing",
    { viewBox: `0 0 ${width} ${height}`, width, height, role: "img", ...attributes },
    children,
  );

export const text = (x, y, content, style = "", attributes = {}) =>
  h("text", { x, y, class: style, ...attributes }, content);

export const rule = (x1, y1, x2, y2, style = "grid") => h("line", { x1, y1, x2, y2, class: style });

/** A curve that breaks where a value is not finite. A lone value is drawn as a dot. */
export function line(xs, ys, x, y, style) {
  const point = (value, at) => `${x(xs[at])} ${y(value)}`;
  const steps = ys.map((value, at) =>
    !Number.isFinite(value)
      ? ""
      : Number.isFinite(ys[at - 1])
        ? `L${point(value, at)}`
        : `M${point(value, at)}h0`,
  );
  return h("path.line", { d: steps.join(""), class: style });
}

export function arrow(x1, y1, x2, y2, style, head = 8) {
  const length = Math.hypot(x2 - x1, y2 - y1);
  const size = Math.min(head, length);
  const angle = (Math.atan2(y2 - y1, x2 - x1) * 180) / Math.PI;
  return h(
    "g.arrow",
    { class: style, transform: `translate(${x1} ${y1}) rotate(${angle})` },
    h("path.line", { d: length > size ? `M0 0H${length - size}` : "" }),
    h("path.solid", { d: `M${length} 0l${-size} ${size * 0.55}v${-size * 1.1}z` }),
  );
}

/** Scales and axes for a chart of the given size. Marks go in an `svg` after `axes`. */
export function frame({
  width,
  height,
  xDomain,
  yDomain,
  xTicks,
  yTicks,
  xText = brief,
  yText = axisNumber,
  xLabel,
  right = 10,
}) {
  const left = 36;
  const bottom = height - (xLabel ? 34 : 20);
  const x = scale(xDomain, [left, width - right]);
  const y = scale(yDomain, [bottom, 8]);
  const axes = h(
    "g",
    { "aria-hidden": true },
    (yTicks ?? ticks(yDomain)).map((value) => [
      rule(left, y(value), width - right, y(value), value === 0 ? "axis" : "grid"),
      text(left - 6, y(value) + 4, yText(value), "tick end"),
    ]),
    (xTicks ?? ticks(xDomain, 5)).map((value) => text(x(value), bottom + 15, xText(value), "tick middle")),
    xLabel && text((left + width - right) / 2, height - 3, xLabel, "tick middle"),
  );
  return { x, y, axes, top: 8, bottom };
}

const axisNumber = (value) =>
  Math.abs(value) >= 1000 ? value.toLocaleString("en", { notation: "compact" }) : brief(value);

/** A chart over epochs: each of `series` is `{values, style}`, drawn in full up to `epoch` and faintly after it. */
export function timeChart({
  name,
  epochs,
  epoch,
  series,
  lastEpoch = epochs.at(-1),
  under,
  over,
  ...options
}) {
  const xDomain = [epochs[0], Math.max(lastEpoch, epochs[0] + 1)];
  const chart = frame({
    xDomain,
    xTicks: ticks(xDomain, 5).filter(Number.isInteger),
    xText: count,
    ...options,
  });
  const { x, y } = chart;
  const at = nearest(epochs, epoch);
  const marks = series.map(({ values, style }) => [
    line(epochs, values, x, y, `${style} future`),
    line(epochs, values.slice(0, at + 1), x, y, style),
    Number.isFinite(values[at]) &&
      h("circle.head", { cx: x(epochs[at]), cy: y(values[at]), r: 3.5, class: style }),
  ]);
  return svg(
    options.width,
    options.height,
    { "aria-label": name },
    chart.axes,
    h("g", {}, under?.(chart, at)),
    rule(x(epoch), chart.top, x(epoch), chart.bottom, "cursor"),
    h("g", {}, marks),
    h("g", {}, over?.(chart, at)),
  );
}

/** An entry of a legend. `style` names a shape (stroke, dot, box or chip) and a colour. */
export const key = (style, label, value) =>
  h("span.key", {}, h("span.swatch", { class: style }), label, value != null && h("span.value", {}, value));

export const panel = (title, keys, ...content) =>
  h("div.panel", {}, h("div.title", {}, title), h("div.legend", {}, keys), content);

/** The width of one of `n` columns of a `div.columns`, which become a single column on a phone. */
export const columnWidth = (width, n = 2) => (width < 560 ? width : Math.floor((width - 24 * (n - 1)) / n));
