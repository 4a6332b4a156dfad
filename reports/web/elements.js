// Builds the elements that the views share. Data enters the page only as text nodes and attribute values.

/**
 * Creates an element. Attributes named on<event> are listeners. Children may be nested lists, and false or
 * null children are skipped.
 */
function el(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);
const distinct = (items) => [...new Set(items)];

const finding = (text) => el("h2", { class: "finding" }, text);
const lead = (text) => el("p", { class: "lead" }, text);
const note = (...text) => el("p", { class: "note" }, text);
const code = (text) => el("code", {}, text);
const small = (text) => el("small", {}, text);
const card = (title, ...content) => el("section", { class: "card" }, el("h3", {}, title), content);
const badge = (name, kind, title) => el("span", { class: `mark ${kind}`, title }, name);
const markBadges = (study) => study.marks.map((mark) => badge(mark.name, mark.warning ? "warning" : "source", mark.explanation));
const studyLink = (view, study, text) => el("a", { href: `#${view}/${study.index}` }, text);
const options = (texts) => texts.map((text, index) => el("option", { value: index }, text));

/** Lets a wide table scroll sideways, by keyboard too. */
const scroller = (label, table) => el("div", { class: "scroller", tabindex: 0, role: "group", "aria-label": label }, table);

/**
 * Makes a table. Each column is [heading, class, function from a row to the cell's content]. On a phone, the
 * rule .stacked in phone.css lays it out.
 */
function dataTable(label, rows, columns) {
  const headings = columns.map(([heading, kind]) => el("th", { scope: "col", class: kind }, heading));
  const cells = (row) => columns.map(([heading, kind, content]) => el("td", { class: kind, "data-heading": heading }, content(row)));
  const body = el("tbody", {}, rows.map((row) => el("tr", {}, cells(row))));
  const stacked = ["name", "config"].includes(columns[0][1]);
  return scroller(label, el("table", { class: stacked && "stacked" }, el("thead", {}, el("tr", {}, headings)), body));
}

function speedBar(us, bestUs, highlighted) {
  const speed = Math.min(1, bestUs / us);
  const fill = el("i", { style: `width:${(speed * 100).toFixed(1)}%` });
  return el("span", { class: highlighted ? "bar best" : "bar", title: `${percent(speed)} of the best speed` }, fill);
}

/** Shows a candidate's time with its interval as a tooltip, or its failure. */
function outcomeOf(candidate) {
  if (!candidate) return UNKNOWN;
  if (candidate.failure) return badge(candidate.failure, "warning");
  const hasInterval = candidate.low > 0 && candidate.low < candidate.high;
  return el("span", { title: hasInterval && `95% interval: ${time(candidate.low)} – ${time(candidate.high)}` }, time(candidate.time));
}

const HEAT_STEPS = [1.01, 1.03, 1.1, 1.25, 1.5, 2, Infinity];

/** Makes a cell that is shaded by `ratio`, which is a time divided by the best time. */
function heatCell(ratio, title) {
  return el("td", { class: `heat-${HEAT_STEPS.findIndex((step) => ratio <= step)}`, title }, ratio === 1 ? "best" : slowdown(ratio));
}

function heatKey() {
  const name = (step) => (step === Infinity ? "slower" : step < 2 ? `to +${Math.round((step - 1) * 100)}%` : `to ${step}×`);
  const steps = HEAT_STEPS.map((step, index) => el("span", { class: `heat-${index}` }, name(step)));
  return el("p", { class: "heat-key" }, el("span", {}, "Time against the best"), steps);
}

function heatTable(label, corner, columnNames, rows) {
  const head = el("tr", {}, [corner, ...columnNames].map((name) => el("th", { scope: "col" }, name)));
  const lines = rows.map(([name, cells]) => el("tr", {}, el("th", { scope: "row" }, name), cells));
  return [scroller(label, el("table", { class: "heat" }, el("thead", {}, head), el("tbody", {}, lines))), heatKey()];
}

async function copyText(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // Pages served over plain HTTP, and previews in mail programs, have no clipboard API.
    const focused = document.activeElement;
    const area = document.body.appendChild(el("textarea", { class: "unseen" }, text));
    area.select();
    const copied = document.execCommand("copy");
    area.remove();
    focused.focus();
    return copied;
  }
}

function copyButton(label, text) {
  const button = el("button", { type: "button", title: text }, label);
  button.addEventListener("click", async () => {
    const outcome = (await copyText(text)) ? "Copied" : "Could not copy";
    button.style.minWidth = `${button.offsetWidth}px`;
    button.textContent = document.getElementById("announcement").textContent = outcome;
    setTimeout(() => (button.textContent = label), 1500);
  });
  return button;
}

const copyButtons = (clipboard) => [copyButton("Copy -D flags", clipboard.flags), copyButton("Copy JSON", clipboard.json)];
