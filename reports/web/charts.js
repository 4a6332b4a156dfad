// Draws charts with Chart.js in the page's colours. Every chart has a table of its numbers, which replaces
// the chart in a build without Chart.js.

const HAS_CHARTS = typeof Chart !== "undefined";
const POINT_STYLES = ["circle", "triangle", "rect", "rectRot"];
const SERIES_COLOURS = 6;

const configurations = new WeakMap();

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const seriesColour = (index) => colour(`series-${index % SERIES_COLOURS}`);

/** Makes a chart. `configure` returns its Chart.js options, and runs at each redraw as colours can change. */
function chart(description, configure, numbers) {
  if (!HAS_CHARTS) return numbers;
  const canvas = el("canvas", { role: "img", "aria-label": description });
  configurations.set(canvas, configure);
  const details = numbers && el("details", { class: "numbers" }, el("summary", {}, "Show the numbers"), numbers);
  return el("figure", {}, el("div", { class: "plot" }, canvas), details);
}

function eraseCharts() {
  for (const canvas of document.querySelectorAll("canvas")) Chart.getChart(canvas)?.destroy();
}

function drawCharts() {
  if (!HAS_CHARTS) return;
  eraseCharts();
  Object.assign(Chart.defaults, { animation: false, maintainAspectRatio: false, color: colour("muted"), locale: "en-US" });
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  Object.assign(Chart.defaults.plugins.legend, { align: "end" });
  Object.assign(Chart.defaults.plugins.legend.labels, { usePointStyle: true, boxWidth: 8, boxHeight: 8 });
  Object.assign(Chart.defaults.plugins.tooltip, { displayColors: false, padding: 10 });
  for (const canvas of document.querySelectorAll("canvas")) new Chart(canvas, configurations.get(canvas)());
}

function axis(title, settings = {}) {
  return { type: "linear", title: { display: true, text: title }, grid: { color: colour("line"), drawBorder: false }, ...settings };
}

/** Returns round numbers between two bounds, about evenly spaced on a logarithmic scale. */
function roundValues(low, high) {
  const span = high / low;
  if (span < 4) {
    const decade = 10 ** Math.floor(Math.log10(high - low));
    const stride = [0.2, 0.5, 1, 2].map((part) => part * decade).find((step) => (high - low) / step <= 8);
    return Array.from({ length: 12 }, (_, i) => (Math.ceil(low / stride) + i) * stride).filter((value) => value <= high);
  }
  const multiples = span < 20 ? [1, 1.5, 2, 3, 5, 7] : span < 2000 ? [1, 2, 5] : [1];
  const values = [];
  for (let power = Math.floor(Math.log10(low)); power <= Math.log10(high); power++) {
    values.push(...multiples.map((multiple) => multiple * 10 ** power));
  }
  return values.filter((value) => value >= low && value <= high);
}

function powersOfTwo(low, high) {
  const first = Math.ceil(Math.log2(low));
  const all = Array.from({ length: Math.floor(Math.log2(high)) - first + 1 }, (_, i) => first + i);
  return all.filter((power) => all.length < 10 || power % 2 === 0).map((power) => 2 ** power);
}

function logAxis(title, min, max, label, tickValues = roundValues) {
  return axis(`${title}, log scale`, {
    type: "logarithmic",
    min,
    max,
    ticks: { callback: label, maxRotation: 0, autoSkipPadding: 12 },
    afterBuildTicks: (scale) => (scale.ticks = tickValues(min, max).map((value) => ({ value }))),
  });
}

function timeAxis(title, lowUs, highUs) {
  const unit = timeUnit(Math.sqrt(lowUs * highUs));
  const margin = Math.max(1.01, (highUs / lowUs) ** 0.04);
  return logAxis(`${title} (${unit.name})`, lowUs / margin, highUs * margin, (us) => rounded(us / unit.size));
}

/** Returns a plugin that draws a labelled vertical line for each {x, label, colour} in `lines`. */
function verticalLines(lines) {
  const afterDatasetsDraw = ({ ctx, chartArea, scales }) => {
    ctx.save();
    ctx.font = `600 12px ${Chart.defaults.font.family}`;
    lines.forEach((line, index) => {
      const x = scales.x.getPixelForValue(line.x);
      const top = chartArea.top - 18 * (lines.length - index);
      const leftwards = x + ctx.measureText(line.label).width + 6 > chartArea.right;
      ctx.fillStyle = line.colour;
      ctx.fillRect(x - 1, top, 2, chartArea.bottom - top);
      ctx.textAlign = leftwards ? "right" : "left";
      ctx.fillText(line.label, x + (leftwards ? -6 : 6), top + 11);
    });
    ctx.restore();
  };
  return { id: "verticalLines", afterDatasetsDraw };
}

/** Returns options for tooltips that show a point's `tip`, a list of lines that starts with the title. */
function pointTips() {
  return {
    filter: (item, index) => index === 0 && item.raw.tip,
    callbacks: { title: (items) => items[0]?.raw.tip[0], label: (item) => item.raw.tip.slice(1) },
  };
}
