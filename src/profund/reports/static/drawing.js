// A protein's domains and membrane segments, to scale.

const HUES = 6;

/** A family keeps its colour from protein to protein, unless another here has taken it. */
function hues(domains) {
  const chosen = new Map();
  for (const { family } of domains) {
    if (chosen.has(family)) continue;
    let hue = [...family].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 9973, 0) % HUES;
    while (chosen.size < HUES && [...chosen.values()].includes(hue)) hue = (hue + 1) % HUES;
    chosen.set(family, hue);
  }
  return ({ family }) => `hue-${chosen.get(family)}`;
}

const located = ({ start, end }) => start !== null && end !== null;
const segmentClass = (kind) => kind.replaceAll(" ", "-");

function block(kind, name, { start, end }, length, ...children) {
  // A user's table of hits may run past the end of the sequence.
  const [left, right] = [start - 1, end].map((place) => Math.min(100, (100 * place) / length));
  const style = `left: ${left}%; width: ${right - left}%`;
  return element(kind, { style, title: `${name}: ${span(start, end)}` }, children);
}

function segmentBlocks({ segments, length }) {
  return segments.map((s) => block(`i.segment.${segmentClass(s.kind)}`, s.kind, s, length));
}

/** One line, for a row of the table. */
function sketch(protein) {
  const hue = hues(protein.domains);
  const domains = protein.domains.filter(located);
  const names = new Set([...protein.domains.map((d) => d.name), ...protein.segments.map((s) => s.kind)]);
  return element(
    "div.chain.backbone",
    { role: "img", "aria-label": [...names].join("; ") || "no domain" },
    domains.map((d) => block(`i.domain.${hue(d)}`, d.name, d, protein.length)),
    segmentBlocks(protein),
  );
}

/** Domains that overlap go to further lanes. */
function lanes(domains) {
  const filled = [[]];
  for (const domain of domains.filter(located).sort((a, b) => a.start - b.start)) {
    const free = filled.find((lane) => !lane.length || lane.at(-1).end < domain.start);
    if (free) free.push(domain);
    else filled.push([domain]);
  }
  return filled;
}

function ruler(length) {
  const power = 10 ** Math.max(0, Math.floor(Math.log10(length / 6)));
  const step = [1, 2, 5, 10].map((n) => n * power).find((size) => length / size <= 6);
  const marks = [1];
  for (let mark = step; mark < 0.88 * length; mark += step) if (mark > 1) marks.push(mark);
  return text(
    "div.ruler",
    [...marks, length].map((n) => element("span", { style: `left: ${(100 * (n - 0.5)) / length}%` }, n)),
  );
}

function drawing(protein) {
  const { domains, segments, length } = protein;
  const hue = hues(domains);
  const named = (d) => block(`i.domain.${hue(d)}`, d.name, d, length, text("span.clip", d.name));
  const [first, ...rest] = lanes(domains);
  // Segments share the backbone unless they would hide a domain.
  const apart = segments.some((s) => first.some((d) => s.start <= d.end && d.start <= s.end));
  return element(
    "div.drawing",
    { role: "img", "aria-label": "The chain to scale. Its parts are listed next." },
    apart && text("div.chain.segments", segmentBlocks(protein)),
    text("div.chain.backbone", first.map(named), !apart && segmentBlocks(protein)),
    rest.map((lane) => text("div.chain", lane.map(named))),
    ruler(length),
  );
}

/** The drawing's key, with coordinates. */
function partList({ domains, segments }, scores) {
  const hue = hues(domains);
  const item = (colour, name, facts) => text("li", text(`i.${colour}`), name, " ", text("small", facts));
  const domainItems = domains.map((domain, n) => {
    const [bits, evalue] = scores[n];
    const facts = [
      located(domain) ? span(domain.start, domain.end) : "position not given",
      !domain.name.includes(domain.family) && domain.family,
      bits !== null && `${Math.round(bits)} bits`,
      evalue !== null && `E\u00a0=\u00a0${evalue && evalue < 0.01 ? evalue.toExponential() : evalue}`,
    ];
    return item(hue(domain), domain.name, facts.filter(present).join(" · "));
  });
  const segmentItems = [...new Set(segments.map((s) => s.kind))].map((kind) => {
    const spans = segments.filter((s) => s.kind === kind).map((s) => span(s.start, s.end));
    return item(segmentClass(kind), spans.length > 1 ? `${kind} × ${spans.length}` : kind, spans.join(", "));
  });
  return text("ul.parts", domainItems, segmentItems, !domains.length && text("li.muted", "No domain was found."));
}
