// One model's call for one protein, and why it was made.

const [LIKELIEST, LEAST_LIKELY] = [5, 3];
const NEGLIGIBLE = 0.005;
const SOURCES = [
  { kind: "domains", title: "Domains", words: "its domains" },
  { kind: "homologues", title: "Homologues", words: "its alignments to labelled proteins" },
  { kind: "embedding", title: "Embedding", words: "the language model's reading of its sequence" },
];
const listed = (items) => new Intl.ListFormat("en-GB").format(items);

function verdict(model, called, evidence) {
  const heading = (...words) => text("h3", text("small", model.name), words);
  if (!called.length) {
    return text("section.verdict", heading("No call"), text("p", evidence.reason));
  }
  const [best, probability] = called[0];
  const reasons = [scoreTerms(model, evidence), votes(evidence), neighbours(model, best, evidence)];
  return text(
    "section.verdict",
    heading(model.names[best], probability !== null && [" ", text("span.number", percent(probability))]),
    text("p", sentences(model, called, evidence).filter(present).join(" ")),
    text("div.columns", text("div", ranking(model, called, evidence)), reasons.some(present) && text("div", reasons)),
  );
}

function sentences(model, called, evidence) {
  const [[best, probability], ...others] = called;
  const member = evidence.members?.[evidence.classes.indexOf(best)];
  return [
    !model.calibrated && `The method “${model.method}” ranks the classes but gives no probabilities.`,
    probability !== null && tier(probability) === 0 && "This is the best label, but it is more likely wrong than right.",
    evidence.ties > 0 && `It ties with ${counted(evidence.ties, "other class", "other classes")}.`,
    member && `The nearest member of this class is ${member}.`,
    ...(evidence.terms ? scoreSentences(model, evidence) : []),
    neighbourSentence(best, evidence.neighbours),
    others.length > 0 && `${counted(others.length, "other label is", "other labels are")} also called, in bold below.`,
  ];
}

function sources(model, { terms }) {
  const all = SOURCES.map((source, n) => ({ ...source, value: terms[n + 2] }));
  return all.filter(({ kind }) => model.evidence.includes(kind));
}

function scoreSentences(model, evidence) {
  const ranked = sources(model, evidence).sort((a, b) => b.value - a.value);
  const against = ranked.filter(({ value }) => value <= -NEGLIGIBLE).map(({ words }) => words);
  const [, name, contribution] = evidence.votes[0] ?? [];
  return [
    ranked[0].value >= NEGLIGIBLE
      ? `The strongest support comes from ${ranked[0].words}.`
      : "Nothing in the protein speaks for this class: the call rests on how common it is.",
    against.length > 0 && `Evidence against it comes from ${listed(against)}.`,
    contribution >= NEGLIGIBLE && `The domain most in favour is “${name}”.`,
  ];
}

function neighbourSentence(best, found) {
  if (!found.length) return null;
  const agreeing = found.filter(([, , , classes]) => classes.includes(best)).length;
  if (found.length === 1) return `The one labelled protein that aligns ${agreeing ? "has" : "lacks"} this label.`;
  const share = agreeing === found.length ? "all" : agreeing || "none";
  return `Of the ${found.length} nearest labelled proteins, ${share} ${agreeing > 1 ? "have" : "has"} this label.`;
}

/** The top and the bottom of the ranking, with the middle folded away. */
function ranking(model, called, { classes, values, members, skipped }) {
  const chosen = new Set(called.map(([number]) => number));
  const byDistance = model.method === "nearest";
  const score = (value) => (value === null ? "ruled out" : String(byDistance ? Math.abs(value) : value));
  const items = classes.map((number, place) => {
    const [name, label, value] = [model.names[number], model.labels[number], values[place]];
    const aside = [label !== name && chosen.has(number) && label, members?.[place]].filter(present);
    return text(
      chosen.has(number) ? "li.called" : "li",
      element("span", { title: label }, name, aside.map((words) => [" ", text("small", words)])),
      model.calibrated && meter(value),
      text("span.number", model.calibrated ? percent(value) : score(value)),
    );
  });
  const list = (part) => text(model.calibrated ? "ul.bars" : "ul.bars.scores", part);
  const title = model.calibrated ? "Probability" : byDistance ? "Distance (lower fits better)" : "Score (higher fits better)";
  const top = Math.min(settings.likeliestKept, Math.max(LIKELIEST, classes.findLastIndex((n) => chosen.has(n)) + 1));
  if (items.length <= top + LEAST_LIKELY + 1) return [text("h4", title), list(items)];
  const middle = items.slice(top, -LEAST_LIKELY);
  const summary = text("summary", `${middle.length + skipped} classes in between`);
  if (skipped) {
    const gap = text("li.gap.muted", `${counted(skipped, "class", "classes")} left out of this report`);
    middle.splice(settings.likeliestKept - top, 0, gap);
  }
  return [
    [text("h4", title), list(items.slice(0, top)), text("details", summary, list(middle))],
    [text("h4", model.calibrated ? "Least likely" : "Worst fits"), list(items.slice(-LEAST_LIKELY))],
  ];
}

/** Bars either side of zero, on the one scale of all a call's terms and votes. */
function signedBars(entries, { terms, votes: cast }) {
  const values = [...terms.slice(1), ...cast.map(([, , value]) => value)];
  const low = Math.min(0, ...values);
  const range = Math.max(0, ...values) - low || 1;
  const at = (value) => `${(100 * (value - low)) / range}%`;
  const items = entries.map(([name, value]) => {
    const style = `left: ${at(Math.min(value, 0))}; width: ${(100 * Math.abs(value)) / range}%`;
    const bar = text("span.signed", element(value < 0 ? "i.against" : "i", { style }));
    return text("li", text("span", name), bar, text("span.number", signed(value)));
  });
  return element("ul.bars", { style: `--zero: ${at(0)}` }, items);
}

function scoreTerms(model, evidence) {
  if (!evidence.terms) return null;
  const [score, baseline] = evidence.terms;
  const entries = sources(model, evidence).map(({ title, value }) => [title, value]);
  entries.push(["How common the class is", baseline]);
  return [text("h4", `What adds up to its score of ${score.toFixed(2)}`), signedBars(entries, evidence)];
}

function votes(evidence) {
  if (!evidence.votes?.length) return null;
  const entries = evidence.votes.map(([, name, value, spans]) => {
    const where = spans.map(([start, end]) => span(start, end)).join(", ");
    return [[name, " ", text("small", where)], value];
  });
  return [text("h4", "Domains for and against"), signedBars(entries, evidence)];
}

function neighbours(model, best, evidence) {
  if (!evidence.neighbours.length) return null;
  const items = evidence.neighbours.map(([id, identity, bits, classes]) => {
    // The label in question goes first, where a long list cannot hide it.
    const ordered = [...classes].sort((a, b) => (b === best) - (a === best));
    return text(
      classes.includes(best) ? "li" : "li.other",
      clipped("span", id),
      clipped("span", ordered.map((number) => model.names[number]).join("; ")),
      element("span.number", { title: `${bits} bits` }, `${identity}%`),
    );
  });
  return [text("h4", "Nearest labelled proteins, with identity"), text("ul.neighbours", items)];
}
