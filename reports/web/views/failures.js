// The view Failures groups the failures by cause, and shows their messages.

function failuresView(report, study) {
  return [finding(study.failures.finding), study.failures.causes.map(causeCard), failuresElsewhere(report, study)];
}

function causeCard({ what, count: total, inCommon, messages }) {
  const message = ({ count: alike, text, config }) =>
    el(
      "div",
      { class: "message" },
      note(el("b", {}, counted(alike, "candidate")), alike > 1 ? ", such as " : ": ", code(config)),
      el("pre", {}, text || "No message was stored."),
    );
  const others = total - messages.reduce((sum, group) => sum + group.count, 0);
  return card(
    `${count(total)} ${what}`,
    inCommon && lead(`All of them have ${inCommon}.`),
    messages.map(message),
    others > 0 && note(`${count(others)} more had other messages, which warptune export lists.`),
  );
}

function failuresElsewhere({ studies }, chosen) {
  const failing = studies.filter((study) => study !== chosen && study.timed < study.tried);
  if (failing.length === 0) return null;
  return card("Elsewhere in this report", dataTable("Failures elsewhere", failing, [
    ["Kernel and size", "name", (study) => studyLink("failures", study, `${study.kernel} (${study.size})`)],
    ["GPU", "", ({ gpu }) => gpu],
    ["Causes", "", ({ failures }) => failures.causes.map((cause) => `${count(cause.count)} ${cause.what}`).join(", ")],
    ["Failed", "number", ({ timed, tried }) => `${count(tried - timed)} of ${count(tried)}`],
  ]));
}
