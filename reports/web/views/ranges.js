// A card of the view Sizes, which shows where each configuration of a tuned range serves, and what it loses.

function rangeCard(study, portfolio) {
  const { range, rule, configs, samples, axes } = portfolio;
  const title = `The rule for ${range} on ${study.gpu}`;
  const served = ({ config }) => config !== null;
  const numbers = dataTable(title, samples, [
    ["Size", "name", ({ size }) => size],
    ["Configuration", "", (sample) => (served(sample) ? code(configs[sample.config]) : "none is legal")],
    ["Loss", "number", (sample) => (served(sample) ? percent(sample.loss) : UNKNOWN)],
    ["Held out", "", ({ heldOut }) => (heldOut ? "yes" : "no")],
  ]);
  const key = `Hollow points were held out.${axes.length > 1 ? " A larger point has a larger loss." : ""}`;
  return card(
    title,
    lead(portfolio.finding),
    el("ul", {}, rule.map((line) => el("li", {}, code(line.trim())))),
    chart(title, () => rangeChart(portfolio), numbers),
    HAS_CHARTS && note(key),
  );
}

function rangeChart({ configs, samples, axes }) {
  const isMap = axes.length > 1;
  const datasets = configs.map((label, index) => {
    const own = samples.filter(({ config }) => config === index);
    const shade = seriesColour(index);
    return {
      label,
      data: own.map(({ at, size, loss }) => ({ x: at[0], y: isMap ? at[1] : 100 * loss, tip: [size, label, `Loses ${percent(loss)}`] })),
      borderColor: shade,
      backgroundColor: shade,
      pointBackgroundColor: own.map(({ heldOut }) => (heldOut ? "transparent" : shade)),
      pointStyle: POINT_STYLES[index % POINT_STYLES.length],
      pointRadius: own.map(({ loss }) => (isMap ? 4 + Math.min(80 * loss, 10) : 5)),
      clip: false,
    };
  });
  const sizeAxis = (index) => {
    const values = samples.map(({ at }) => at[index]);
    return logAxis(axes[index], Math.min(...values) / 1.5, Math.max(...values) * 1.5, rounded, powersOfTwo);
  };
  const scales = { x: sizeAxis(0), y: isMap ? sizeAxis(1) : axis("Loss against the size's best (%)", { min: 0, suggestedMax: 2 }) };
  return { type: "scatter", data: { datasets }, options: { scales, plugins: { tooltip: pointTips() } } };
}
