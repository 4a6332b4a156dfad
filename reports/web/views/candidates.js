// The view Candidates is a table that can be sorted and filtered.

const ROWS_ON_A_PAGE = 50;

function candidatesView(report, study) {
  const table = report.tableOf(study);
  if (!table) return finding(study.tried > 0 ? "This report had no room for these candidates." : "No candidate was tried.");
  const columns = candidateColumns(table);
  const state = { query: "", column: columns[0], direction: 1, first: 0, rows: table.time.positions, problem: "" };

  const body = el("tbody", {});
  const status = el("p", { class: "note", role: "status" });
  const pageButton = (label, step) =>
    el("button", { type: "button", onclick: () => draw(state.first + step * ROWS_ON_A_PAGE) }, label);
  const [previous, next] = [pageButton("Previous", -1), pageButton("Next", 1)];
  const headings = columns.map((column) => {
    const onclick = () => arrange({ column, direction: column === state.column ? -state.direction : 1 });
    return el("th", { scope: "col", class: "number" }, el("button", { type: "button", onclick }, breakable(column.title)));
  });

  function arrange(change) {
    Object.assign(state, change, { problem: "" });
    try {
      state.rows = sortedRows(filteredRows(table, columns, state.query), state.column.data, state.direction);
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      Object.assign(state, { rows: new Uint32Array(), problem: error.message });
    }
    draw(0);
  }

  function draw(first) {
    state.first = first;
    const shown = [...state.rows.subarray(first, first + ROWS_ON_A_PAGE)];
    const cells = (row) => columns.map((column) => el("td", { class: "number" }, column.cell(row)));
    body.replaceChildren(...shown.map((row) => el("tr", {}, cells(row))));
    const range = `${count(first + 1)} to ${count(first + shown.length)} of ${counted(state.rows.length, "candidate")}`;
    status.textContent = state.problem || (shown.length > 0 ? range : "No candidate matches.");
    previous.disabled = first === 0;
    next.disabled = first + ROWS_ON_A_PAGE >= state.rows.length;
    for (const heading of headings) heading.removeAttribute("aria-sort");
    headings[columns.indexOf(state.column)].setAttribute("aria-sort", state.direction > 0 ? "ascending" : "descending");
  }

  draw(0);
  const oninput = ({ target }) => arrange({ query: target.value });
  const filter = el("input", { type: "search", placeholder: exampleQuery(table), autocapitalize: "off", spellcheck: "false", oninput });
  return [
    finding(candidatesFinding(study, table)),
    el(
      "section",
      { class: "card" },
      el("div", { class: "controls" }, el("label", { class: "wide" }, "Filter", filter)),
      scroller("Candidates", el("table", { class: "candidates" }, el("thead", {}, el("tr", {}, headings)), body)),
      el("div", { class: "pager" }, status, previous, next),
      note(
        "Filter by any word, or compare a column with =, !=, < or >: time is in µs, and sizes are in bytes. ",
        "A dash is a parameter without effect there, or a figure that was not recorded. ",
        table.time.at(0) < study.best?.time && "Rows above the winner tied with it in the finals, or have only the search's rougher time. ",
        table.count < study.tried && `This report lists ${count(table.count)} of the ${count(study.tried)} candidates.`,
      ),
    ),
  ];
}

/** Lets a long name wrap after its underscores. */
const breakable = (name) => name.split(/(?<=_)/).map((part) => [part, el("wbr", {})]);

function exampleQuery(table) {
  const parameter = table.parameters.find((one) => one.at(0) !== null && one.values.length > 1);
  const terms = [parameter && `${parameter.name}=${parameter.at(0)}`, table.registers.at(0) && "registers<64"];
  return `Such as ${present([...terms, `time<${Math.ceil((table.time.at(0) ?? 1) * 1.2)}`]).join("  ")}`;
}

function candidatesFinding({ best, bestName, tried }, table) {
  if (!best) return `None of ${counted(tried, "candidate")} has a time.`;
  const [row] = [...table.roles].find(([, names]) => names.includes(bestName));
  const sentence = `Of ${counted(tried, "candidate")}, the ${bestName} takes ${time(best.time)}`;
  if (table.registers.at(row) === null) return `${sentence}.`;
  const spills = table.spills.at(row) > 0 ? `${byteSize(table.spills.at(row))} of spills` : "no spills";
  const occupancy = table.occupancy.at(row) ? `, at ${percent(table.occupancy.at(row) / 1000)} occupancy` : "";
  return `${sentence}, with ${counted(table.registers.at(row), "register")} and ${spills}${occupancy}.`;
}

/** Returns the columns. Filters name one by its `key`, and compare its values divided by `scale`. */
function candidateColumns(table) {
  const column = (title, data, format, scale) => ({
    title,
    key: title.toLowerCase(),
    data,
    scale,
    cell: (row) => orUnknown(data.at(row), format),
  });
  const timeCell = (row) => {
    const roles = (table.roles.get(row) ?? []).map((name) => badge(name, name === "default" ? "" : "good"));
    return [roles, table.failure.at(row) ? badge(table.failure.at(row), "warning") : el("b", {}, time(table.time.at(row)))];
  };
  const known = ({ data }) => data.values.some((value) => value !== null);
  const varies = ({ data }) => data.values.length > 1;
  const parameters = table.parameters.map((parameter) => ({ ...column(parameter.name, parameter, String), key: parameter.name }));
  return [
    { ...column("Time", table.time), cell: timeCell },
    ...[column("Noise", table.noise, (thousandths) => `±${percent(thousandths / 1000)}`, 10)].filter(known),
    ...[
      column("Registers", table.registers, count),
      column("Spills", table.spills, byteSize),
      column("Shared", table.shared, byteSize),
      column("Occupancy", table.occupancy, (thousandths) => percent(thousandths / 1000), 10),
    ].filter(known),
    ...[column("Memory", table.memory, byteSize)].filter(({ data }) => data.values.filter(Boolean).length > 1),
    ...parameters.filter(varies),
    ...parameters.filter((parameter) => !varies(parameter)),
  ];
}
