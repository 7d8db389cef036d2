// Ties the summary, the filters, the table and the panel together.

const form = byId("filters");
const classButtons = document.querySelectorAll(".classes button");
const sortButtons = document.querySelectorAll("[data-sort]");
const panel = new Panel();
const table = new Table((protein, opening) => panel.show(protein, opening));
const proteins = await readProteins().catch((error) => {
  byId("count").textContent = "The proteins cannot be read: the file is damaged, or the browser too old.";
  throw error;
});
let order = null;

const classFilter = (button) => form.elements[`class-${button.dataset.model}`];

function refresh() {
  const query = readQuery(form);
  const kept = proteins.filter((protein) => matches(protein, query));
  table.list(order ? sorted(kept, query, order) : kept, query);
  const filtered = [...new FormData(form).values()].some(Boolean);
  byId("count").textContent = (filtered ? `${grouped(kept.length)} of ` : "") + counted(proteins.length, "protein");
  byId("clear").hidden = !filtered;
  for (const button of classButtons) {
    button.setAttribute("aria-pressed", classFilter(button).value === button.dataset.class);
  }
}

/** Each press goes on to the next of: one way, the other way, the input's order. */
function sortBy(button) {
  const { sort: column, model } = button.dataset;
  const first = column === "id" || column === "label" ? 1 : -1;
  if (order?.button !== button) order = { button, column, model, direction: first };
  else order = order.direction === first ? { ...order, direction: -first } : null;
  for (const other of sortButtons) {
    other.parentNode.removeAttribute("aria-sort");
    other.toggleAttribute("data-idle", other !== button);
  }
  if (order) button.parentNode.setAttribute("aria-sort", order.direction > 0 ? "ascending" : "descending");
  refresh();
}

function filterBy(button) {
  const filter = classFilter(button);
  filter.value = filter.value === button.dataset.class ? "" : button.dataset.class;
  refresh();
  if (filter.value) form.scrollIntoView({ block: "nearest" });
}

function closePanel() {
  panel.dialog.close();
  table.grid.focus({ preventScroll: true });
}

form.addEventListener("input", refresh);
form.addEventListener("reset", () => setTimeout(refresh)); // The fields are cleared after the event.
form.addEventListener("submit", (event) => {
  event.preventDefault();
  table.grid.focus();
});
for (const button of sortButtons) button.addEventListener("click", () => sortBy(button));
for (const button of classButtons) button.addEventListener("click", () => filterBy(button));
byId("previous").addEventListener("click", () => table.move(-1));
byId("next").addEventListener("click", () => table.move(1));
byId("close").addEventListener("click", closePanel);
document.addEventListener("keydown", (event) => {
  if (event.target.matches("input, select")) return;
  if (event.key === "/") byId("search").focus();
  else if (event.key === "Escape" && panel.dialog.open) closePanel();
  else return;
  event.preventDefault();
});
refresh();
