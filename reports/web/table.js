// Unpacks, filters and sorts a study's candidates. A row is an index, and rows are in order of time.

const CODE_DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/** Returns a column's sorted `values`, and each row's position among them. See table_data.hpp. */
function unpackColumn({ values, width, codes }, rowCount) {
  const digits = new Uint8Array(128);
  [...CODE_DIGITS].forEach((digit, value) => (digits[digit.charCodeAt(0)] = value));
  const positions = new Uint32Array(rowCount);
  for (let at = 0; at < codes.length; at++) {
    const row = Math.floor(at / width);
    positions[row] = positions[row] * CODE_DIGITS.length + digits[codes.charCodeAt(at)];
  }
  return { values, positions, at: (row) => values[positions[row]] };
}

function unpackTable(packed) {
  const unpack = (column) => unpackColumn(column, packed.count);
  const parameters = packed.parameters.map(({ name, mappable, column }) => ({ name, mappable, ...unpack(column) }));
  const named = ["failure", "noise", "registers", "spills", "shared", "occupancy", "memory"];
  return {
    count: packed.count,
    heatMapsExact: packed.heatMapsExact,
    roles: new Map(packed.roles.map(({ row, names }) => [row, names])),
    parameters: parameters.filter(({ values }) => values.some((value) => value !== null)),
    time: { at: (row) => packed.times[row] ?? null, positions: Uint32Array.from({ length: packed.count }, (_, row) => row) },
    ...Object.fromEntries(named.map((name) => [name, unpack(packed[name])])),
  };
}

/** Returns a function from a study to its table, or to null if the page had no room for it. */
function tableSource() {
  let packed;
  const unpacked = new Map();
  return (study) => {
    packed ??= JSON.parse(document.getElementById("tables-data").textContent);
    if (!unpacked.has(study)) unpacked.set(study, packed[study.index] && unpackTable(packed[study.index]));
    return unpacked.get(study);
  };
}

function describeRow(table, row) {
  const active = table.parameters.filter((parameter) => parameter.at(row) !== null);
  return active.map((parameter) => `${parameter.name}=${parameter.at(row)}`).join(" ");
}

const equalValues = (a, b) => String(a).toLowerCase() === b.toLowerCase() || (b !== "" && Number(a) === Number(b));
const OPERATORS = {
  "=": equalValues,
  "==": equalValues,
  "!=": (a, b) => !equalValues(a, b),
  "<": (a, b) => Number(a) < Number(b),
  "<=": (a, b) => Number(a) <= Number(b),
  ">": (a, b) => Number(a) > Number(b),
  ">=": (a, b) => Number(a) >= Number(b),
};

function termTest(term, table, columns) {
  const [, name, operator, operand] = term.match(/^([^<>=!]+)(<=|>=|!=|==|[<>=])(.*)$/) ?? [];
  if (!name) {
    const word = term.toLowerCase();
    const searched = [...table.parameters, table.failure];
    const hits = searched.map(({ values }) => values.map((value) => value?.toLowerCase().includes(word)));
    return (row) => searched.some(({ positions }, i) => hits[i][positions[row]]) || table.roles.get(row)?.includes(word);
  }
  const column = columns.find(({ key }) => key === name) ?? columns.find(({ key }) => key.toLowerCase() === name.toLowerCase());
  if (!column) throw new SyntaxError(`No column is named “${name}”.`);
  if (operand === "") return () => true;
  if (/[<>]/.test(operator) && Number.isNaN(Number(operand))) throw new SyntaxError(`“${operand}” is not a number.`);
  return (row) => {
    const value = column.data.at(row);
    return value !== null && OPERATORS[operator](column.scale ? value / column.scale : value, operand);
  };
}

/** Returns the rows that match every term of a query like "TILE=32 crashed". Throws SyntaxError. */
function filteredRows(table, columns, query) {
  const terms = query.replace(/\s*([<>=!]+)\s*/g, "$1").split(/[\s,]+/).filter(Boolean);
  const tests = terms.map((term) => termTest(term, table, columns));
  return table.time.positions.filter((row) => tests.every((passes) => passes(row)));
}

/** Sorts rows. Those without a value come last in both directions, and equal ones stay in order of time. */
function sortedRows(rows, data, direction) {
  const keys = new Float64Array(data.positions.length);
  for (const row of rows) keys[row] = data.at(row) === null ? Number.MAX_SAFE_INTEGER : data.positions[row] * direction;
  return rows.slice().sort((a, b) => keys[a] - keys[b] || a - b);
}
