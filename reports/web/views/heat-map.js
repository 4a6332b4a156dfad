// Draws a heat map of the best time for each pair of values of two parameters.

/** Finds, for each pair of values, the first row that has it. That row is the fastest. */
function bestRows(table, down, across) {
  const cells = down.values.map(() => across.values.map(() => null));
  for (let row = table.count - 1; row >= 0; row--) cells[down.positions[row]][across.positions[row]] = row;
  return cells;
}

const activePositions = ({ values }) => [...values.keys()].filter((position) => values[position] !== null);

function pairsTried(table, down, across) {
  const cells = bestRows(table, down, across);
  const tried = (y) => activePositions(across).filter((x) => cells[y][x] !== null).map((x) => cells[y][x]);
  return activePositions(down).flatMap(tried).sort((a, b) => a - b);
}

function heatFinding(table, down, across) {
  const timed = pairsTried(table, down, across).filter((row) => table.time.at(row) !== null);
  if (timed.length === 0) return `No timed candidate has both ${down.name} and ${across.name} active.`;
  const pair = (row) => `${down.name}=${down.at(row)} with ${across.name}=${across.at(row)}`;
  const [best, worst] = [timed[0], timed.at(-1)];
  if (best === worst) return `Only ${pair(best)} was timed.`;
  const ratio = times(table.time.at(worst) / table.time.at(best));
  return `The best pair is ${pair(best)}; the worst, ${pair(worst)}, takes ${ratio} as long.`;
}

function heatMap(table, down, across) {
  const cells = bestRows(table, down, across);
  const cell = (row) => {
    if (row === null) return el("td", { class: "absent", title: table.heatMapsExact ? "Not tried" : "Not in this report" }, UNKNOWN);
    const us = table.time.at(row);
    if (us === null) return el("td", { class: "fails", title: `Every candidate failed; one ${table.failure.at(row)}` }, "fails");
    return heatCell(us / table.time.at(0), `${time(us)}: ${describeRow(table, row)}`);
  };
  const columns = activePositions(across).filter((x) => activePositions(down).some((y) => cells[y][x] !== null));
  const lines = activePositions(down).filter((y) => columns.some((x) => cells[y][x] !== null));
  const rows = lines.map((y) => [down.values[y], columns.map((x) => cell(cells[y][x]))]);
  const sentence = el("p", {}, heatFinding(table, down, across));
  if (rows.length === 0) return [sentence];
  const corner = `${down.name} ↓\u2003${across.name} →`;
  return [
    sentence,
    heatTable("Heat map", corner, columns.map((x) => across.values[x]), rows),
    note(
      "Each cell is the best candidate with those two values, against the fastest of all. ",
      table.heatMapsExact ? "A dash was not tried." : "This report left candidates out, so a dash may have been tried.",
    ),
  ];
}

/** Picks the two parameters to show first: those with the largest effects that are active together. */
function openingPair(table, choices) {
  const leading = choices.slice(0, 6);
  const pairs = leading.flatMap((across, i) => leading.slice(0, i).map((down) => [down, across]));
  const telling = ([down, across]) => {
    const rows = pairsTried(table, down, across);
    return [down, across].every((parameter) => distinct(rows.map(parameter.at)).length > 1);
  };
  return pairs.find(telling) ?? pairs[0];
}

function heatMapCard(table, effects) {
  const choices = present(effects.map(({ name }) => table?.parameters.find((one) => one.name === name && one.mappable)));
  if (choices.length < 2) return null;
  const map = el("div", { id: "heat-map" });
  const draw = () => map.replaceChildren(...present(heatMap(table, ...selects.map(({ value }) => choices[value]))));
  const selects = openingPair(table, choices).map((parameter) => {
    const select = el("select", { onchange: draw }, options(choices.map(({ name }) => name)));
    select.value = choices.indexOf(parameter);
    return select;
  });
  draw();
  const controls = el("div", { class: "controls" }, el("label", {}, "Rows", selects[0]), el("label", {}, "Columns", selects[1]));
  return card("Two parameters together", controls, map);
}
