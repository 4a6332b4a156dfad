// The view GPUs shows the winners side by side, and how much slower each is on the other GPUs.

function gpusView(report, study) {
  const group = report.portability.find(({ studies }) => studies.includes(study));
  if (!group) return [finding("There is no other GPU to compare with at this kernel and size."), comparableElsewhere(report)];
  return [finding(group.speedFinding), sideBySide(group.studies), portabilityCard(group), allSizesCard(report, study)];
}

function comparableElsewhere(report) {
  if (report.portability.length === 0) {
    return note("Tune the same kernel and size on another GPU, and join the databases with ", code("warptune merge"), ".");
  }
  return card("Tuned on several GPUs", dataTable("Tuned on several GPUs", report.portability, [
    ["Kernel and size", "name", ({ studies: [first] }) => studyLink("gpus", first, `${first.kernel} (${first.size})`)],
    ["GPUs", "", ({ studies }) => studies.map(({ gpu }) => gpu).join(", ")],
  ]));
}

function sideBySide(studies) {
  const fastestUs = Math.min(...studies.map(({ best }) => best.time));
  const columns = [
    ["GPU and its winner", "config", (one) => [el("b", {}, one.gpu), " ", markBadges(one), small(code(one.best.config))]],
    ["Speed", "with-bar", ({ best }) => speedBar(best.time, fastestUs, best.time === fastestUs)],
    ["Time", "number", ({ best }) => outcomeOf(best)],
    studies.some(({ gbps }) => gbps) && ["GB/s", "number", ({ gbps }) => orUnknown(gbps, rate)],
    studies.some(({ share }) => share) && ["Of ceiling", "number", ({ share }) => orUnknown(share, percent)],
    studies.some(({ gain }) => gain) && ["Over default", "number", ({ gain }) => orUnknown(gain, times)],
  ];
  return card("Side by side", dataTable("GPUs side by side", studies, columns.filter(Boolean)));
}

function portabilityCard({ studies, matrix, compromise, lossFinding }) {
  const cell = (loss, to) => {
    if (loss === null) return el("td", { class: "absent" }, "not measured");
    if (loss === "fails") return el("td", { class: "fails" }, "fails");
    const ownUs = studies[to].best.time;
    return heatCell(1 + loss, `${time(ownUs * (1 + loss))}, against ${time(ownUs)} for this GPU's own winner`);
  };
  const rows = matrix.map((losses, from) => [`Winner of ${studies[from].gpu}`, losses.map(cell)]);
  if (compromise) rows.push(["Best compromise", compromise.losses.map(cell)]);
  return card(
    "Portability",
    lead(lossFinding),
    heatTable("Portability matrix", "Run on", studies.map(({ gpu }) => gpu), rows),
    compromise && el("h4", {}, "Best compromise"),
    compromise && el("div", { class: "winner" }, code(compromise.config), copyButtons(compromise.clipboard)),
  );
}

function allSizesCard(report, study) {
  const { studies, hasBandwidth } = report.scaling.find((kernel) => kernel.studies.includes(study));
  const sizes = distinct(studies.map(({ size }) => size));
  if (!hasBandwidth || sizes.length < 2) return null;
  const gpus = distinct(studies.map(({ gpu }) => gpu));
  const gbpsOf = (size, gpu) => studies.find((one) => one.size === size && one.gpu === gpu)?.gbps ?? null;
  const configure = () => ({
    type: "bar",
    data: {
      labels: sizes,
      datasets: gpus.map((gpu) => ({
        label: gpu,
        data: sizes.map((size) => gbpsOf(size, gpu)),
        backgroundColor: seriesColour(report.gpus.indexOf(gpu)),
        maxBarThickness: 36,
      })),
    },
    options: {
      scales: { x: axis(`Size (${study.sizeNames})`, { type: "category", grid: { display: false } }), y: axis("Bandwidth (GB/s)") },
      plugins: { tooltip: { callbacks: { label: (item) => `${item.dataset.label}: ${rate(item.raw)} GB/s` } } },
    },
  });
  const numbers = dataTable("Bandwidth by size and GPU", sizes, [
    ["Size", "name", (size) => size],
    ...gpus.map((gpu) => [`${gpu}, GB/s`, "number", (size) => orUnknown(gbpsOf(size, gpu), rate)]),
  ]);
  return card("At every size", chart("Each GPU's bandwidth at each size", configure, numbers));
}
