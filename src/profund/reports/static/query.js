// Which proteins the filters keep, and in what order.

const collator = new Intl.Collator("en", { numeric: true });

function readQuery(form) {
  const value = (name) => form.elements[name]?.value ?? "";
  return {
    words: value("text").toLowerCase().split(/\s+/).filter(Boolean),
    feature: value("feature"),
    calls: models.map((_, n) => ({
      wanted: value(`class-${n}`),
      range: value(`probability-${n}`).split("-").filter(Boolean).map(Number),
    })),
  };
}

/** The label that a row shows, and is filtered and sorted by: the one asked for, or else the best. */
function shownLabel(protein, model, query) {
  const { wanted } = query.calls[model];
  const called = protein.calls[model];
  return wanted === "" ? called[0] : called.find(([number]) => number === Number(wanted));
}

function searchText({ id, description, note, calls, domains }) {
  const labels = calls.flatMap((called, m) => called.flatMap(([n]) => [models[m].names[n], models[m].labels[n]]));
  const families = domains.flatMap(({ family, name }) => [family, name]);
  return [id, description, note, ...labels, ...families].join("\n").toLowerCase();
}

function hasFeature({ domains, segments, note }, feature) {
  if (feature === "domain") return domains.length > 0;
  if (feature === "no domain") return domains.length === 0;
  if (feature === "note") return note !== "";
  return feature === "" || segments.some(({ kind }) => kind === feature);
}

function matches(protein, query) {
  const fits = ({ wanted, range }, model) => {
    if (wanted === "none") return protein.calls[model].length === 0;
    const label = shownLabel(protein, model, query);
    if (!label) return wanted === "" && !range.length;
    return !range.length || (range[0] <= label[1] && label[1] < range[1]);
  };
  const mentions = (word) => (protein.text ??= searchText(protein)).includes(word);
  return query.calls.every(fits) && hasFeature(protein, query.feature) && query.words.every(mentions);
}

/** Proteins with no call go last in either direction. */
function sorted(proteins, query, { column, model, direction }) {
  const key = {
    id: (protein) => protein.id,
    length: (protein) => protein.length,
    domains: (protein) => protein.domains.length,
    label: (protein) => models[model].names[shownLabel(protein, model, query)?.[0]],
    probability: (protein) => shownLabel(protein, model, query)?.[1],
  }[column];
  const compare = (a, b) => {
    if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
    return direction * (typeof a === "string" ? collator.compare(a, b) : a - b);
  };
  return proteins.map((p) => [key(p), p]).sort(([a], [b]) => compare(a, b)).map(([, p]) => p);
}
