// One link: its row, and what opens below it.

const TONES = {
  "worth using": "good",
  "too little data": "unknown",
  "no better than counting": "poor",
};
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

const warningOf = link =>
  link.known ? "already a known fact" : (CAUSES[link.cause] ?? link.cause);

/** `showAll(id)` lists every link of an entity. */
function linkRow(link, showAll) {
  const warning = warningOf(link);
  const summary = el(
    "summary",
    el(
      "span.claim",
      el("b", isolated(label(link.head))),
      " ",
      el("span.relation", relationName(link.relation)),
      " ",
      el("b", isolated(label(link.tail))),
    ),
    chance(link.probability),
    el("span.why", link.reasons.length ? sentence(link.reasons[0]) : "No reason was found."),
    el(
      "span.badges",
      warning && el("span.badge.poor", warning),
      "This relation:",
      judgementsOf(link).map(([words, judgement]) => el(`span.badge.${TONES[judgement]}`, words)),
    ),
  );
  const details = el("details", summary);
  details.addEventListener("toggle", () => details.append(linkDetail(link, showAll)), {
    once: true,
  });
  return el("li", details);
}

function chance(probability) {
  if (probability === null) return el("span.chance.faint", "chance unknown");
  const bar = el("i");
  bar.style.width = `${100 * probability}%`;
  return el(
    "span.chance",
    el("span", el("b", percent(probability)), " chance"),
    el("span.track", bar),
  );
}

function linkDetail(link, showAll) {
  const { note } = relations.get(link.relation);
  const agreeing = link.seeds_agree ?? null;
  return el(
    "div.detail",
    link.probability === null && note && el("p.note", `This relation has ${note}.`),
    link.reasons.length > 0 && [
      el("h3", link.reasons.length > 1 ? "Reasons" : "Reason"),
      link.reasons.map(reason =>
        el("div.reason", el("p", sentence(reason)), drawing(link, reason)),
      ),
    ],
    agreeing !== null &&
      el("p.note", `Proposed by ${agreeing} of ${data.seeds} separate trainings.`),
    el("div.pair", entityCard(link, "head", showAll), entityCard(link, "tail", showAll)),
  );
}
