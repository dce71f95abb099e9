// The list of links: search, filters, order, paging and saving.

const FIRST_PAGE = 20;
const NEXT_PAGE = 100;

const form = byId("filters");
const list = byId("list");
const fields = form.elements;
const collator = new Intl.Collator(undefined, { numeric: true });
const byLabel = end => (a, b) => collator.compare(label(a[end]), label(b[end]));
// The links come with the likeliest first, and sorting is stable.
const ORDERS = {
  chance: () => 0,
  head: byLabel("head"),
  tail: byLabel("tail"),
  relation: (a, b) => collator.compare(a.relation, b.relation),
};

/** Without case and accents, so that "zoe" finds "Zoë". */
const plain = text => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const linked = data.entities.filter(entity => entity.roles);
const spellings = entity => plain([entity.id, entity.label, ...(entity.aliases ?? [])].join("\n"));
const searchable = new Map(linked.map(entity => [entity.id, spellings(entity)]));
const haystacks = data.links.map(({ head, relation, tail }) =>
  [searchable.get(head), plain(shortNames.get(relation)), searchable.get(tail)].join("\n"),
);

const typesOf = link => [...types(link.head), ...types(link.tail)];

let matches = [];
let pinned = null; // the id of the entity whose links were asked for; its name may be part of others

function update() {
  const words = plain(fields.search.value).split(/\s+/);
  const [scope, relation, type, judgement, least] = [
    "scope",
    "relation",
    "type",
    "judgement",
    "least",
  ].map(name => fields[name].value);
  matches = data.links.filter(
    (link, place) =>
      (scope === "all" || link.shortlist) &&
      (!relation || link.relation === relation) &&
      (!type || typesOf(link).includes(type)) &&
      (!judgement || relations.get(link.relation).judgements.includes(judgement)) &&
      (!least || link.probability >= Number(least)) &&
      (pinned === null
        ? words.every(word => haystacks[place].includes(word))
        : link.head === pinned || link.tail === pinned),
  );
  matches.sort(ORDERS[fields.order.value]);
  list.replaceChildren();
  showMore(FIRST_PAGE);
  byId("save").disabled = !matches.length;
  byId("save").textContent = `Save ${grouped(matches.length)} as a spreadsheet`;
  const chosen = [...form.querySelectorAll("select")].filter(select => select.selectedIndex > 0);
  byId("chosen").textContent = [
    fields.search.value && `Search: ${fields.search.value}`,
    ...chosen.map(select => `${select.previousSibling.data}: ${select.selectedOptions[0].text}`),
  ]
    .filter(Boolean)
    .join(" · ");
}

function showMore(count) {
  const start = list.childElementCount;
  list.append(...matches.slice(start, start + count).map(link => linkRow(link, showAll)));
  const left = matches.length - list.childElementCount;
  const all = counted(matches.length, "link");
  byId("more").hidden = !left;
  byId("more").textContent = `Show ${grouped(Math.min(left, NEXT_PAGE))} more`;
  byId("status").textContent = left
    ? `The first ${grouped(list.childElementCount)} of ${all}`
    : matches.length
      ? all
      : "No link matches.";
  return list.children[start];
}

function showAll(id) {
  form.reset();
  pinned = id;
  fields.scope.value = "all";
  fields.search.value = label(id);
  update();
  byId("status").focus({ preventScroll: true });
  form.scrollIntoView();
}

async function save() {
  const judged = end => link => relations.get(link.relation).judgements[end];
  const columns = {
    head_label: link => label(link.head),
    relation: link => link.relation,
    tail_label: link => label(link.tail),
    probability: link => link.probability,
    status: link => warningOf(link) || "predicted",
    given_the_head: judged(0),
    given_the_tail: judged(1),
    head: link => link.head,
    tail: link => link.tail,
    reasons: link => link.reasons.map(reason => reason.sentence).join("\n"),
  };
  const rows = matches.map(link => Object.values(columns).map(cell => cell(link)));
  const href = URL.createObjectURL(await workbook([Object.keys(columns), ...rows]));
  el("a", { href, download: `${data.name}-links.xlsx` }).click();
}

/** Offers the values that some links have and others lack. With none, the filter stays hidden. */
function offer(select, valuesOf, names = new Map()) {
  const counts = new Map();
  for (const link of data.links) {
    for (const value of new Set(valuesOf(link))) counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  const telling = [...counts.keys()].filter(value => counts.get(value) < data.links.length);
  for (const value of telling.sort(collator.compare)) {
    select.add(new Option(names.get(value) ?? value, value));
  }
  select.parentElement.hidden = !telling.length;
}

offer(fields.relation, link => [link.relation], shortNames);
offer(fields.type, typesOf);
offer(fields.judgement, link => relations.get(link.relation).judgements);
fields.least.parentElement.hidden = data.links.every(link => link.probability === null);

fields.search.addEventListener("input", () => {
  pinned = null;
  if (fields.search.value) fields.scope.value = "all"; // a name is sought in all that the page has
});
form.addEventListener("input", update);
form.addEventListener("submit", event => event.preventDefault());
byId("clear").onclick = () => {
  form.reset();
  pinned = null;
  update();
};
byId("more").onclick = () => showMore(NEXT_PAGE).querySelector("summary").focus();
byId("save").onclick = save;

update();
byId("explorer").hidden = false;
byId("unscripted").remove();
