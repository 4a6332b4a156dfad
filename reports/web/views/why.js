// The view Why explains the winner, places it under the GPU's roofline, and plots time against error.

function whyView(report, study) {
  if (!study.why) return finding("No candidate has a time here, so there is nothing to explain.");
  const { sentences, names, changes, table, hasCounters, tradeOffs } = study.why;
  const columns = names.map((name, index) => [capitalized(name), "number", (row) => row[index + 1]]);
  const differences = names.map((name, index) => changes[index] && note(`${capitalized(name)}: `, code(changes[index])));
  return [
    finding(sentences[0]),
    card("What the figures show", sentences.slice(1).map((text) => el("p", { class: "sentence" }, text))),
    card(
      "Figures",
      dataTable("Figures", table, [["Figure", "figure-name", (row) => row[0]], ...columns]),
      differences,
      !hasCounters && note("No hardware counters are stored here. On this GPU, ", code("warptune explain"), " reads them."),
    ),
    rooflineCard(report, study),
    tradeOffs && tradeOffsCard(tradeOffs),
  ];
}

/** Returns the winner, the default and the baselines of a study, each with its operations per byte and its TFLOP/s. */
function rooflinePoints(study) {
  const { flops, baselines } = study.why.roofline;
  const times = [
    ["Winner", study.bestName, study.best.time],
    study.gain && ["Default", "default", study.best.time * study.gain],
    ...baselines.map(({ name, time }) => ["Baseline", name, time]),
  ];
  return times.filter(Boolean).map(([kind, name, us]) => ({ study, kind, name, x: flops / study.bytes, y: flops / us / 1e6 }));
}

function rooflineCard(report, chosen) {
  const studies = report.studies.filter((study) => study.gpu === chosen.gpu && study.why?.roofline && (!study.sampled || study === chosen));
  const title = `Roofline of ${chosen.gpu}`;
  if (studies.length === 0) return card(title, note("A roofline needs a kernel whose spec gives both ", code("bytes"), " and ", code("flops"), "."));
  const points = studies.flatMap(rooflinePoints);
  const numbers = dataTable(title, points, [
    ["Kernel", "name", ({ study }) => `${study.kernel} (${study.size})`],
    ["Point", "", ({ name }) => name],
    ["Operations per byte", "number", ({ x }) => rounded(x)],
    ["TFLOP/s", "number", ({ y }) => rounded(y)],
  ]);
  const key = note(
    "The slope is the measured bandwidth, and each level line the measured rate of one kind of arithmetic. ",
    "A point is above them if its data stays in a cache or in registers, or if it uses tensor cores.",
  );
  return card(title, chart(title, () => rooflineChart(studies, points, chosen), numbers), key);
}

function rooflineChart(studies, points, chosen) {
  const roofs = studies.map(({ why }) => why.roofline);
  const terabytes = Math.max(...roofs.map(({ gbps }) => gbps)) / 1000;
  // Each run measures its peak anew, so peaks within a fifth of each other are one line.
  const measured = roofs.map(({ tflops }) => tflops).filter(Boolean).sort((a, b) => b - a);
  const peaks = measured.filter((peak, index) => index === 0 || peak < 0.8 * measured[index - 1]);
  const xs = [...points.map(({ x }) => x), ...peaks.map((peak) => peak / terabytes)];
  const ys = [...points.map(({ y }) => y), ...peaks];
  const [left, right, bottom, top] = [Math.min(...xs) / 3, Math.max(...xs) * 3, Math.min(...ys) / 2, Math.max(...ys) * 2];
  const line = (data) => ({ data, showLine: true, borderColor: colour("muted"), borderWidth: 1.5, pointRadius: 0 });
  const ridge = peaks.length > 0 ? peaks[0] / terabytes : right;
  const series = ["Winner", "Default", "Baseline"].map((label, index) => ({
    label,
    data: points.filter(({ kind }) => kind === label).map((point) => ({
      x: point.x,
      y: point.y,
      isChosen: point.study === chosen,
      tip: [`${point.study.kernel} (${point.study.size})`, `${capitalized(point.name)}: ${rounded(point.y)} TFLOP/s`],
    })),
    pointStyle: POINT_STYLES[index],
    pointRadius: ({ raw }) => (raw?.isChosen ? 8 : 4),
    backgroundColor: seriesColour(index),
  }));
  const datasets = [
    ...series.filter(({ data }) => data.length > 0),
    line([left, ridge].map((x) => ({ x, y: x * terabytes }))),
    ...peaks.map((y) => line([y / terabytes, right].map((x) => ({ x, y })))),
  ];
  const scales = { x: logAxis("Operations per byte", left, right, rounded), y: logAxis("TFLOP/s", bottom, top, rounded) };
  const legend = { labels: { filter: (item) => item.text }, onClick: null };
  return { type: "scatter", data: { datasets }, options: { scales, plugins: { legend, tooltip: pointTips() } } };
}

const errorText = (error) => (error === 0 ? "0" : error.toExponential(1));

function tradeOffsCard({ finding, best, others }) {
  const title = "Time against largest error";
  const numbers = dataTable("The best trade-offs", best, [
    ["Configuration", "config", ({ config }) => code(config)],
    ["Time", "number", (point) => time(point.time)],
    ["Largest error", "number", ({ error }) => errorText(error)],
  ]);
  const configure = () => {
    const all = [...best, ...others];
    const errors = all.map(({ error }) => error).filter(Boolean);
    // A logarithmic scale has no zero, so exact candidates stand a decade to the left of all others.
    const exact = Math.min(...errors) / 10;
    const plotted = (point) => ({ x: point.error || exact, y: point.time, tip: [point.config, `${time(point.time)}, error ${errorText(point.error)}`] });
    const datasets = [
      { label: "Best trade-offs", data: best.map(plotted), showLine: true, borderColor: seriesColour(0), backgroundColor: seriesColour(0), pointRadius: 6 },
      { label: "Others", data: others.map(plotted), backgroundColor: colour("neutral"), pointRadius: 3 },
    ];
    const allTimes = all.map((point) => point.time);
    const scales = {
      x: logAxis("Largest error", exact / 2, Math.max(...errors) * 2, errorText),
      y: timeAxis("Time", Math.min(...allTimes), Math.max(...allTimes)),
    };
    return { type: "scatter", data: { datasets }, options: { scales, plugins: { tooltip: pointTips() } } };
  };
  const hasExact = best.some(({ error }) => error === 0);
  const key = note(hasExact && "The leftmost points have no error at all. ", code("warptune best --max-error E"), " gives the fastest within an error.");
  return card(title, lead(finding), chart(title, configure, numbers), key);
}
