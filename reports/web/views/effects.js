// The view "What matters" shows each parameter's effect, and compares the spec's variants with the winner.

function mattersView(report, study) {
  const { ranked } = study.effects;
  return [finding(study.effects.finding), effectsCard(ranked, study.bestName), textbookCard(study), heatMapCard(report.tableOf(study), ranked)];
}

function effectPanel(effect, fastestUs) {
  const longest = Math.max(...effect.levels.map(([value]) => value.length));
  const line = ([value, tried, us]) =>
    el(
      "tr",
      { title: `The best of ${counted(tried, "candidate")} with ${effect.name}=${value}` },
      el("th", { scope: "row", style: `width:${Math.min(Math.max(longest, 4), 16) + 3}ch` }, value),
      el("td", { class: "with-bar" }, us !== null && speedBar(us, fastestUs, value === effect.chosen)),
      el("td", { class: "number" }, us === null ? badge("fails", "warning") : time(us)),
    );
  const worth = effect.clear && badge(effect.ratio < 1.1 ? percent(effect.ratio - 1) : times(effect.ratio), "good", "Its worst value's time against its best's");
  return el(
    "div",
    { class: "effect" },
    el("h4", {}, el("span", {}, effect.name), worth),
    effect.about && note(effect.about),
    el("table", {}, el("tbody", {}, effect.levels.map(line))),
    effect.when && note("Only where ", code(effect.when)),
    effect.levels.length < effect.values && note(`${effect.levels.length} of ${count(effect.values)} values are shown.`),
  );
}

function effectsCard(effects, bestName) {
  if (effects.length === 0) return null;
  const fastestUs = Math.min(...effects.flatMap(({ levels }) => levels.map(([, , us]) => us ?? Infinity)));
  const panels = (some) => el("div", { class: "effects" }, some.map((effect) => effectPanel(effect, fastestUs)));
  const idle = effects.filter(({ clear }) => !clear);
  const summary = el("summary", {}, `No difference beyond the noise: ${idle.map(({ name }) => name).join(", ")}`);
  return card(
    ["Parameters, ranked ", el("span", {}, `The best time at each value. Longer is faster; blue is the value of the ${bestName}.`)],
    panels(effects.filter(({ clear }) => clear)),
    idle.length > 0 && el("details", { open: idle.length === effects.length }, summary, panels(idle)),
    note("A value that the search seldom tried may look worse than it is. Point at a row to see how often it was tried."),
  );
}

function textbookCard({ textbook, best, bestName }) {
  if (!textbook.finding) return null;
  const entries = [...textbook.entries, { name: capitalized(bestName), candidate: best }];
  const ofTimed = (show) => ({ candidate }) => (candidate?.time ? show(candidate) : "");
  const memories = distinct(present(entries.map(({ candidate }) => candidate?.memory || null)));
  const memory = ({ memory: bytes }) => {
    const extra = bytes / Math.min(...memories) - 1;
    return bytes > 0 && [byteSize(bytes), extra > 0 && small(signedPercent(extra))];
  };
  const columns = [
    ["Variant", "config", ({ name, candidate }) => [el("b", {}, name), candidate && small(code(candidate.config))]],
    ["Speed", "with-bar", ofTimed((one) => speedBar(one.time, best.time, one === best))],
    ["Time", "number", ({ candidate }) => (candidate ? outcomeOf(candidate) : badge("not measured", ""))],
    [`Against the ${bestName}`, "number", ofTimed((one) => times(one.time / best.time))],
    memories.length > 1 && ["Memory", "number", ofTimed(memory)],
  ];
  return card(
    "Textbook variants",
    lead(textbook.finding),
    textbook.lessons.length > 0 && el("ul", { class: "lessons" }, textbook.lessons.map((text) => el("li", {}, text))),
    dataTable("Textbook variants", entries, columns.filter(Boolean)),
  );
}
