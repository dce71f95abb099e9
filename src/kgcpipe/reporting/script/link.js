// One link: its row, and what opens below it.

const TONES = { "worth using": "good", "too little data": "unknown", "no better than counting": "poor" };
const CAUSES = {
  implied: "already follows from known facts",
  cycle: "would close a cycle",
  contradicts: "contradicts a known fact",
  denied: "denied in the data",
  type: "does not fit the relation's types",
};

function percent(probability) {
  if (probability < 0.01) return "under 1%";
  return probability > 0.99 ? "over 99%" : `${Math.round(100 * probability)}%`;
}

/** The judgements of a link's relation as [words, judgement]: one, if both directions agree. */
function judgementsOf(link) {
  const { judgements, ends } = relations.get(link.relation);
  if (judgements[0] === judgements[1]) return [[judgements[0], judgements[0]]];
  return judgements.map((judgement, end) => [`given the ${ends[end]}: ${judgement}`, judgement]);
}

const warningOf = link => (link.known ? "already a known fact" : (CAUSES[link.cause] ?? link.cause));

/** `showAll(id)` lists every link of an entity. */
function linkRow(link, showAll) {
  const warning = warningOf(link);
  const summary = el(
    "summary",
    el("span.claim", el("b", isolated(label(link.head))), " ",
      el("span.relation", relationName(link.relation)), " ", el("b", isolated(label(link.tail)))),
    chance(link.probability),
    el("span.why", link.reasons.length ? sentence(link.reasons[0]) : "No reason was found."),
    el("span.badges", warning && el("span.badge.poor", warning), "This relation:",
      judgementsOf(link).map(([words, judgement]) => el(`span.badge.${TONES[judgement]}`, words))),
  );
  const details = el("details", summary);
  details.addEventListener("toggle", () => details.append(linkDetail(link, showAll)), { once: true });
  return el("li", details);
}

function chance(probability) {
  if (probability === null) return el("span.chance.faint", "chance unknown");
  const bar = el("i");
  bar.style.width = `${100 * probability}%`;
  return el("span.chance", el("span", el("b", percent(probability)), " chance"), el("span.track", bar));
}

/** A reason's sentence, in which each name is set apart so that it keeps its own direction. */
function sentence(reason) {
  let parts = [reason.sentence];
  const names = reason.entities.map(label).filter(name => /[^ -~]/.test(name));
  for (const name of names.sort((a, b) => b.length - a.length)) {
    const around = text => text.split(name).flatMap(piece => [isolated(name), piece]).slice(1);
    parts = parts.flatMap(part => (typeof part === "string" ? around(part) : part));
  }
  return parts;
}

function linkDetail(link, showAll) {
  const { note } = relations.get(link.relation);
  const agreeing = link.seeds_agree ?? null;
  return el(
    "div.detail",
    link.probability === null && note && el("p.note", `This relation has ${note}.`),
    link.reasons.length > 0 && [
      el("h3", link.reasons.length > 1 ? "Reasons" : "Reason"),
      link.reasons.map(reason => el("div.reason", el("p", sentence(reason)), drawing(link, reason))),
    ],
    agreeing !== null && el("p.note", `Proposed by ${agreeing} of ${data.seeds} separate trainings.`),
    el("div.pair", [...new Set([link.head, link.tail])].map(id => entityCard(id, showAll))),
  );
}

/** A reason's chain of facts, with the link itself as a dashed line around it. */
function drawing(link, reason) {
  const chain = reason.entities.map((id, place) => {
    const isEnd = id === link.head || id === link.tail;
    const node = el(isEnd ? "span.node.end" : "span.node", isolated(label(id)),
      label(id) !== id && el("small", isolated(id)));
    return [place > 0 && arrow(reason.entities[place - 1], id, reason.facts), node];
  });
  const joinsEnds = reason.entities[0] === link.head && reason.entities.at(-1) === link.tail;
  return el("div.drawing", el("div.chain", chain),
    joinsEnds && el("div.proposed", el("span", relationName(link.relation), "?")));
}

/** Two neighbours in a chain that no fact joins are there for being alike. */
function arrow(from, to, facts) {
  const forward = facts.find(fact => fact.head === from && fact.tail === to);
  const fact = forward ?? facts.find(fact => fact.head === to && fact.tail === from);
  if (!fact) return el("span.step.alike", el("span", "is like"), el("i"));
  return el(forward ? "span.step.forward" : "span.step.backward",
    el("span", relationName(fact.relation), fact.source && el("small", "source: ", isolated(fact.source))),
    el("i"));
}

function entityCard(id, showAll) {
  const entity = entities.get(id);
  const roles = entity.roles.map(role => {
    const relation = el("span.relation", relationName(role.relation));
    const rest = role.count - role.others.length;
    const names = joined(role.others.map(other => el("bdi", { title: other }, label(other))), ", ");
    return [
      el("dt", role.isHead ? ["this ", relation] : [relation, " this"]),
      el("dd", names, rest > 0 && el("span.faint", names.length ? ` and ${grouped(rest)} more` : grouped(rest))),
    ];
  });
  const unlisted = entity.facts - entity.roles.reduce((sum, role) => sum + role.count, 0);
  return el(
    "div.entity",
    el("h3", "Known about ", isolated(entity.label)),
    el("p.note", joined([el("code", isolated(id)), ...types(id).map(isolated)], " · ")),
    entity.description && el("p", { dir: "auto" }, entity.description),
    el("dl", roles),
    unlisted > 0 && el("p.note", `And ${counted(unlisted, "fact")} in other relations.`),
    el("button", { type: "button", onclick: () => showAll(id) }, "All links of ", isolated(entity.label)),
  );
}
