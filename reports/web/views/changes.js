// The view "Before and after" shows how winners and candidates changed between two databases or runs.

function changesView({ comparison }) {
  const { before } = document.body.dataset;
  const { changes, onlyBefore, onlyAfter } = comparison;
  if (!before && changes.length === 0) {
    return [
      finding("Nothing here was tuned more than once, so there is no earlier winner to compare with."),
      note("To compare with another database or run, make the report with ", code("--before"), "."),
    ];
  }
  return [
    finding(comparison.finding),
    winnersCard(comparison, before || "the previous runs"),
    changes.length > 0 && card(
      "Candidate by candidate",
      changes.map((change, index) => overlapDetails(change, index === 0)),
      !before && note("A candidate that the latest run did not time again has the same time on both sides."),
    ),
    unpairedCard("Only before", onlyBefore),
    unpairedCard(before ? "Only after" : "Tuned only once", onlyAfter),
  ];
}

const OUTCOME_SIGNS = { faster: "▼ ", slower: "▲ ", failing: "✕ ", unclear: "" };
const outcomeBadge = (outcome) => badge(OUTCOME_SIGNS[outcome] + outcome, outcome);
const subjectName = ({ kernel, size }) => `${kernel} (${size})`;

function winnersCard({ changes, count: total, threshold }, before) {
  if (changes.length === 0) return null;
  return card(
    `Winners, against ${before}`,
    dataTable("Winners before and after", changes, [
      ["Kernel, size and GPU", "config", ({ subject }) => [el("b", {}, subjectName(subject)), small(subject.gpu)]],
      ["Verdict", "", ({ outcome }) => outcomeBadge(outcome)],
      ["Change", "number", ({ fraction }) => orUnknown(fraction, signedPercent)],
      ["Before", "number", (change) => outcomeOf(change.before)],
      ["After", "number", (change) => outcomeOf(change.after)],
      ["Notes", "", ({ notes }) => notes.length > 0 && small(notes.join(", "))],
    ]),
    note(
      `A change is called faster or slower only if it passes ${rounded(threshold * 100)}% and the two intervals are apart. `,
      total > changes.length && `These are the worst ${count(changes.length)} of ${count(total)}.`,
    ),
  );
}

function overlapDetails(change, open) {
  const { subject, shared, faster, slower, failing, largest, onlyBefore, onlyAfter } = change;
  const summary = el("summary", {}, el("b", {}, subjectName(subject)), ` on ${subject.gpu}`);
  const tally = { faster, slower, failing, unclear: shared - faster - slower - failing };
  const parts = Object.entries(tally).filter(([, number]) => number > 0).map(([name, number]) => `${count(number)} ${name}`);
  const differences = dataTable("The largest differences", largest, [
    ["The largest differences", "config", ({ after }) => code(after.config)],
    ["Verdict", "", ({ outcome }) => outcomeBadge(outcome)],
    ["Change", "number", ({ before, after }) => (before.time && after.time ? signedPercent(after.time / before.time - 1) : UNKNOWN)],
    ["Before", "number", ({ before }) => outcomeOf(before)],
    ["After", "number", ({ after }) => outcomeOf(after)],
  ]);
  return el(
    "details",
    { class: "change", open },
    summary,
    el("p", {}, shared > 0 ? `${counted(shared, "candidate")} on both sides: ${parts.join(", ")}.` : "No candidate is on both sides."),
    shared > 0 && differences,
    leftovers("only before", onlyBefore),
    leftovers("only after", onlyAfter),
  );
}

function leftovers(where, { count: total, fastest }) {
  if (total === 0) return null;
  return [
    el("h4", {}, `${counted(total, "candidate")} ${where}`),
    dataTable(`Candidates ${where}`, fastest, [
      [total > fastest.length ? `The fastest ${fastest.length}` : "Configuration", "config", ({ config }) => code(config)],
      ["Time", "number", outcomeOf],
    ]),
  ];
}

function unpairedCard(title, { count: total, subjects }) {
  if (total === 0) return null;
  return card(
    title,
    dataTable(title, subjects, [["Kernel and size", "name", subjectName], ["GPU", "", ({ gpu }) => gpu]]),
    total > subjects.length && note(`And ${count(total - subjects.length)} more.`),
  );
}
