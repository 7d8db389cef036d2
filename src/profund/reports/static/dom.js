// Building elements and wording numbers. Strings become text nodes, never markup.

const byId = (id) => document.getElementById(id);
const settings = JSON.parse(byId("settings").textContent);
const { models } = settings;

/** `kind` reads "tag.class.class". Attributes and children that are null or false are left out. */
function element(kind, attributes, ...children) {
  const [tag, ...classes] = kind.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes)) {
    if (present(value)) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter(present));
  return node;
}

const present = (value) => value !== null && value !== undefined && value !== false;
const text = (kind, ...children) => element(kind, {}, children);
const clipped = (tag, words) => element(`${tag}.clip`, { title: words }, words);
const grouped = new Intl.NumberFormat("en").format;
const counted = (n, one, many = `${one}s`) => `${grouped(n)} ${n === 1 ? one : many}`;
const signed = (value) => (Math.abs(value) < 0.005 ? "" : value < 0 ? "−" : "+") + Math.abs(value).toFixed(2);
const span = (start, end) => `${start}–${end}`;

/** From thousandths, never rounded to certainty either way. */
function percent(probability) {
  if (probability >= 995) return ">99%";
  if (probability < 1) return "<0.1%";
  return `${(probability / 10).toFixed(probability < 10 ? 1 : 0)}%`;
}

const tier = (probability) => settings.tierEdges.filter((edge) => probability >= edge).length;

function meter(probability) {
  const fill = element(`i.tier-${tier(probability)}`, { style: `width: ${probability / 10}%` });
  return text("span.meter", fill);
}
