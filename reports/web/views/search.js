// The view Search shows the distribution of times, the search's progress, time against energy, and the runs.

function searchView(report, study) {
  return [finding(study.distribution.finding), distributionCard(study), progressCard(study), energyCard(study), runsCard(study)];
}

function distributionCard({ distribution: { low, high, counts }, best, bestName, gain, timed }) {
  if (timed < 2) return null;
  const edge = (index) => low * (high / low) ** (index / counts.length);
  const bins = counts.map((y, index) => ({
    x: edge(index + 0.5),
    y,
    tip: [`${time(edge(index))} to ${time(edge(index + 1))}`, counted(y, "candidate")],
  }));
  const configure = () => {
    const lines = [{ x: best.time, label: `${bestName}, ${time(best.time)}`, colour: seriesColour(0) }];
    if (gain) lines.push({ x: best.time * gain, label: `default, ${time(best.time * gain)}`, colour: seriesColour(1) });
    const x = timeAxis("Time", low, high);
    return {
      type: "bar",
      data: { datasets: [{ data: bins, backgroundColor: colour("neutral"), categoryPercentage: 1, barPercentage: 0.9 }] },
      plugins: [verticalLines(lines)],
      options: {
        layout: { padding: { top: 18 * lines.length } },
        interaction: { mode: "nearest", axis: "x", intersect: false },
        scales: { x: { ...x, offset: false, grid: { ...x.grid, offset: false } }, y: axis("Candidates", { ticks: { precision: 0 } }) },
        plugins: { legend: { display: false }, tooltip: pointTips() },
      },
    };
  };
  const numbers = dataTable("Candidates by time", bins.filter(({ y }) => y > 0), [
    ["Time", "", ({ tip }) => tip[0]],
    ["Candidates", "number", ({ y }) => count(y)],
  ]);
  return card("All candidates", chart("The number of candidates at each time", configure, numbers));
}

function progressCard({ progress: { finding: sentence, steps, end } }) {
  if (steps.length === 0 || end[1] < 2) return null;
  // Imported results may not say when each was measured.
  const clocked = steps.at(-1)[0] > 0;
  const unit = unitFor(end[0] / 3, 60, ["s", "min", "h"]);
  const points = [...steps, end].map(([seconds, tried, us]) => ({
    x: clocked ? seconds / unit.size : tried,
    y: us,
    tip: [time(us), `after ${counted(tried, "candidate")}${clocked ? ` and ${rounded(seconds)} s` : ""}`],
  }));
  const configure = () => {
    const look = { borderColor: seriesColour(0), backgroundColor: seriesColour(0), borderWidth: 2 };
    const pointRadius = points.map((_, index) => (index < steps.length ? 3 : 0));
    return {
      type: "scatter",
      data: { datasets: [{ ...look, data: points, showLine: true, stepped: true, pointRadius, clip: 6 }] },
      options: {
        interaction: { mode: "nearest", intersect: false },
        scales: {
          x: axis(clocked ? `Tuning time (${unit.name})` : "Candidates tried", { min: 0 }),
          y: timeAxis("Best so far", end[2], steps[0][2]),
        },
        plugins: { legend: { display: false }, tooltip: pointTips() },
      },
    };
  };
  const numbers = dataTable("Improvements", points.slice(0, -1), [
    ["Found", "", ({ tip }) => tip[1]],
    ["Best so far", "number", ({ y }) => time(y)],
  ]);
  return card("Progress", lead(sentence), chart("The best time so far during the search", configure, numbers));
}

function energyCard({ energy: { finding: sentence, points } }) {
  if (points.length === 0) return null;
  const microjoules = unitFor(points[0].joules * 1e6, 1000, ["µJ", "mJ", "J"]);
  const energyOf = ({ joules }) => (joules * 1e6) / microjoules.size;
  const energyText = (point) => `${rounded(energyOf(point))} ${microjoules.name}`;
  const unit = timeUnit(points[0].time);
  const series = (label, winner, index) => ({
    label,
    data: points
      .filter((one) => one.winner === winner)
      .map((one) => ({ x: one.time / unit.size, y: energyOf(one), tip: [`${time(one.time)}, ${energyText(one)}`, ...one.config.split(" ")] })),
    backgroundColor: winner ? seriesColour(0) : colour("neutral"),
    pointStyle: POINT_STYLES[index],
    pointRadius: 6,
    pointHoverRadius: 8,
  });
  const configure = () => ({
    type: "scatter",
    data: { datasets: [series("Winner", true, 3), series("Other finalists", false, 0)] },
    options: {
      scales: { x: axis(`Time (${unit.name})`, { grace: "8%" }), y: axis(`Energy for one job (${microjoules.name})`, { grace: "8%" }) },
      plugins: { tooltip: pointTips() },
    },
  });
  const numbers = dataTable("Time and energy", points, [
    ["Finalist", "config", ({ config, winner }) => [winner && badge("winner", "good"), code(config)]],
    ["Time", "number", (one) => time(one.time)],
    ["Energy", "number", energyText],
  ]);
  return card("Time against energy", lead(sentence), chart("The finalists' time and energy", configure, numbers));
}

function runsCard({ runs, runCount }) {
  return card(
    "Runs",
    dataTable("Runs", runs, [
      ["Id", "config", ({ id, finished }) => [code(id), " ", !finished && badge("unfinished", "warning")]],
      ["Strategy", "", ({ strategy }) => strategy || UNKNOWN],
      ["Driver", "", ({ driver }) => driver || UNKNOWN],
      ["Compiler", "", ({ compiler }) => compiler || UNKNOWN],
      ["Started (UTC)", "number", ({ started }) => (started > 0 ? moment(started) : UNKNOWN)],
      ["Took", "number", ({ seconds }) => (seconds > 0 ? `${rounded(seconds)} s` : UNKNOWN)],
    ]),
    runCount > runs.length && note(`These are the latest of ${counted(runCount, "run")}.`),
  );
}
