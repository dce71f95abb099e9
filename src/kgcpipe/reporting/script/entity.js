// What is known about the ends of a link.

const SHOWN_ROLES = 8;
const SHOWN_NAMES = 5;

/** The known facts of one end, first those of the link's own relation. */
function entityCard(link, end, showAll) {
  const id = link[end];
  const entity = entities.get(id);
  const isOwn = role => role.relation === link.relation && role.isHead === (end === "head");
  const shown = [...entity.roles].sort((a, b) => isOwn(b) - isOwn(a)).slice(0, SHOWN_ROLES);
  const roles = shown.map(role => {
    const others = isOwn(role) ? role.others : role.others.slice(0, SHOWN_NAMES);
    const relation = el("span.relation", relationName(role.relation));
    const rest = role.count - others.length;
    const names = joined(
      others.map(other => el("bdi", { title: other }, label(other))),
      ", ",
    );
    return [
      el("dt", role.isHead ? ["this ", relation] : [relation, " this"]),
      el(
        "dd",
        names,
        rest > 0 && el("span.faint", names.length ? ` and ${grouped(rest)} more` : grouped(rest)),
      ),
    ];
  });
  const unlisted = entity.facts - shown.reduce((sum, role) => sum + role.count, 0);
  return el(
    "div.entity",
    el("h3", "Known about ", isolated(entity.label)),
    el("p.note", joined([el("code", isolated(id)), ...types(id).map(isolated)], " · ")),
    entity.description && el("p", { dir: "auto" }, entity.description),
    el("dl", roles),
    unlisted > 0 && el("p.note", `And ${counted(unlisted, "fact")} in other relations.`),
    el(
      "button",
      { type: "button", onclick: () => showAll(id) },
      "All links of ",
      isolated(entity.label),
    ),
  );
}
