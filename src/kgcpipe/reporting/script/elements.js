// The page's files share one module scope. Text reaches the page only as text nodes, never as HTML.

/** `el("p.note", {title}, ...children)`. Properties are optional; false and null are skipped. */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(node, children.shift());
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

const byId = id => document.getElementById(id);
const grouped = number => number.toLocaleString("en");
const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
const joined = (nodes, separator) => nodes.map((node, place) => [place > 0 && separator, node]);

/** The bytes after a compression or decompression stream. */
const through = (stream, bytes) => new Response(new Response(bytes).body.pipeThrough(stream));

const letters = atob(byId("data").textContent);
const packed = new Uint8Array(letters.length).map((_, place) => letters.charCodeAt(place));
const data = await through(new DecompressionStream("gzip"), packed).json();
const entities = new Map(data.entities.map(entity => [entity.id, entity]));
const relations = new Map(data.relations.map(relation => [relation.name, relation]));
const shortNames = new Map(data.shortNames);

const label = id => entities.get(id).label;
const types = id => entities.get(id).types ?? [];
/** A name that cannot turn the text around it from right to left. */
const isolated = text => el("bdi", text);
const relationName = name => el("bdi", { title: name }, shortNames.get(name) ?? name);
