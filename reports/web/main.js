// Starts the report. It reads the JSON that reports/html embedded in the page, and shows the view and the
// study that the URL names as #view/study. Each view is one script in views/, and is built from the parts in
// elements.js, charts.js, table.js and format.js.

const STUDY_VIEWS = new Map([
  ["gpus", gpusView],
  ["why", whyView],
  ["matters", mattersView],
  ["sizes", sizesView],
  ["search", searchView],
  ["failures", failuresView],
  ["candidates", candidatesView],
]);
const PICKERS = ["kernel", "size", "gpu"];

const byId = (id) => document.getElementById(id);

function readReport() {
  const read = (id) => JSON.parse(byId(id).textContent);
  const { studies, portability, scaling } = read("studies-data");
  studies.forEach((study, index) => (study.index = index));
  for (const group of [...portability, ...scaling]) group.studies = group.studies.map((index) => studies[index]);
  const gpus = distinct(studies.map(({ gpu }) => gpu)).sort();
  return { studies, portability, scaling, gpus, comparison: read("comparison-data"), tableOf: tableSource() };
}

function currentPlace({ studies }) {
  const [name, index] = location.hash.slice(1).split("/");
  const view = STUDY_VIEWS.has(name) || name === "changes" ? name : "overview";
  return { view, study: studies[Number.parseInt(index, 10)] ?? studies.find(({ best }) => best) ?? studies[0] };
}

/** Returns the studies that agree with `study` in all the pickers before `field`. */
function siblings({ studies }, study, field) {
  const fixed = PICKERS.slice(0, PICKERS.indexOf(field));
  return studies.filter((other) => fixed.every((name) => other[name] === study[name]));
}

const pickerChoices = (report, study, field) => distinct(siblings(report, study, field).map((other) => other[field]));

function fillPickers(report, study) {
  for (const field of PICKERS) {
    const choices = pickerChoices(report, study, field);
    byId(`pick-${field}`).replaceChildren(...options(choices));
    byId(`pick-${field}`).value = choices.indexOf(study[field]);
  }
  byId("size-caption").textContent = study.sizeNames ? `Size (${study.sizeNames})` : "Size";
  byId("picked-marks").replaceChildren(...markBadges(study));
}

/** Switches to the study with the chosen value, keeping the size and the GPU where possible. */
function pick(report, field) {
  const { view, study } = currentPlace(report);
  const chosen = pickerChoices(report, study, field)[byId(`pick-${field}`).value];
  const likeness = (other) => 2 * (other.size === study.size) + (other.gpu === study.gpu);
  const [closest] = siblings(report, study, field).filter((other) => other[field] === chosen).sort((a, b) => likeness(b) - likeness(a));
  location.hash = `${view}/${closest.index}`;
}

function show(report) {
  const { view, study } = currentPlace(report);
  for (const link of document.querySelectorAll("nav a")) {
    link.hash = `${link.dataset.view}/${study.index}`;
    if (link.dataset.view === view) link.setAttribute("aria-current", "page");
    else link.removeAttribute("aria-current");
  }
  byId("winners").hidden = view !== "overview";
  byId("view").hidden = view === "overview";
  byId("picker").hidden = !STUDY_VIEWS.has(view);
  fillPickers(report, study);
  eraseCharts();
  const content = view === "changes" ? changesView(report) : STUDY_VIEWS.get(view)?.(report, study);
  byId("view").replaceChildren(...present([content]));
  byId("view").dataset.showing = `${view}/${study.index}`;
  drawCharts();
}

function start(report) {
  if (report.studies.length === 0) return;
  document.documentElement.classList.add("scripted");
  for (const rows of document.querySelectorAll("[data-study]")) {
    rows.querySelector(".winner")?.append(...copyButtons(report.studies[rows.dataset.study].clipboard));
  }
  for (const field of PICKERS) byId(`pick-${field}`).addEventListener("change", () => pick(report, field));
  addEventListener("hashchange", () => {
    show(report);
    scrollTo(0, 0);
  });
  for (const media of ["(prefers-color-scheme: dark)", "print"]) matchMedia(media).addEventListener("change", drawCharts);
  show(report);
}

start(readReport());
