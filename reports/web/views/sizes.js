// The view Sizes plots bandwidth against problem size, or time if the kernel's spec gives no bytes.

function sizesView(report, study) {
  const kernel = report.scaling.find(({ studies }) => studies.includes(study));
  if (!kernel) return finding("No candidate has a time here, so there is nothing to plot.");
  const { studies, hasBandwidth } = kernel;
  const numbers = dataTable("Winners by size", studies, [
    [`Size ${study.sizeNames && `(${study.sizeNames})`}`, "name", (one) => studyLink("matters", one, one.size)],
    ["GPU", "", ({ gpu }) => gpu],
    ["Time", "number", ({ best }) => outcomeOf(best)],
    ["Payload", "number", ({ bytes }) => (bytes > 0 ? byteSize(bytes) : UNKNOWN)],
    ["GB/s", "number", ({ gbps }) => orUnknown(gbps, rate)],
    ["Of ceiling", "number", ({ share }) => orUnknown(share, percent)],
  ]);
  const title = hasBandwidth ? "Bandwidth against size" : "Time against size";
  const key = hasBandwidth && note("Solid points are winners, and hollow ones the default. A dashed line is a GPU's ceiling.");
  const plotted = HAS_CHARTS && distinct(studies.map(({ size }) => size)).length > 1;
  return [
    finding(kernel.finding),
    plotted && card(title, chart(title, () => sizesChart(report, kernel, study)), key),
    studies.flatMap((one) => one.portfolios.map((portfolio) => rangeCard(one, portfolio))),
    card("Winners by size", numbers),
  ];
}

function sizesChart(report, { studies, hasBandwidth }, chosen) {
  const xOf = (study) => (hasBandwidth ? study.bytes : study.elements);
  const [left, right] = [Math.min(...studies.map(xOf)) / 1.5, Math.max(...studies.map(xOf)) * 1.5];
  const point = (study, slower, what) => {
    const us = study.best.time * slower;
    const figures = hasBandwidth ? `${rate(study.gbps / slower)} GB/s, ${time(us)}` : time(us);
    return { x: xOf(study), y: hasBandwidth ? study.gbps / slower : us, tip: [study.size, study.gpu, `${what}: ${figures}`] };
  };

  const datasets = distinct(studies.map(({ gpu }) => gpu)).flatMap((gpu) => {
    const own = studies.filter((study) => study.gpu === gpu);
    const index = report.gpus.indexOf(gpu);
    const look = { borderColor: seriesColour(index), pointStyle: POINT_STYLES[index % POINT_STYLES.length] };
    const winners = own.map((study) => point(study, 1, capitalized(study.bestName)));
    const series = [{ ...look, label: gpu, data: winners, backgroundColor: look.borderColor, pointRadius: 5, pointHoverRadius: 7 }];
    if (!hasBandwidth) return series;
    const defaults = own.filter(({ gain }) => gain).map((study) => point(study, study.gain, "Default"));
    series.push({ ...look, data: defaults, backgroundColor: "transparent", pointRadius: 4 });
    const rated = own.find(({ ceilingGbps, labels }) => ceilingGbps > 0 && labels === chosen.labels);
    if (rated) {
      const ends = [left, right].map((x) => ({ x, y: rated.ceilingGbps }));
      series.push({ ...look, data: ends, showLine: true, borderDash: [6, 5], borderWidth: 1.5, pointRadius: 0 });
    }
    return series;
  });

  const bestTimes = studies.map(({ best }) => best.time);
  const inBytes = (bytes) => `${rounded(bytes / byteUnit(bytes).size)} ${byteUnit(bytes).name}`;
  const inShort = (number) => number.toLocaleString("en-US", { notation: "compact" });
  const scales = hasBandwidth
    ? { x: logAxis("Payload of one job", left, right, inBytes, powersOfTwo), y: axis("Bandwidth (GB/s)", { min: 0, grace: "4%" }) }
    : { x: logAxis("Product of the dimensions", left, right, inShort), y: timeAxis("Time", Math.min(...bestTimes), Math.max(...bestTimes)) };
  const legend = { labels: { filter: (item) => item.text }, onClick: null };
  return { type: "scatter", data: { datasets }, options: { scales, plugins: { legend, tooltip: pointTips() } } };
}
