// The table of proteins, which builds only the rows in view.

const SPARE_ROWS = 6;

function callCell(protein, model, query) {
  const label = shownLabel(protein, model, query);
  if (!label) return element("div.call.muted", { role: "gridcell" }, "no call");
  const [number, probability] = label;
  const others = protein.calls[model].length - 1;
  const answer = text(
    "div.answer",
    clipped("span", models[model].names[number]),
    others > 0 && element("span.chip", { title: counted(others, "other label") }, `+${others}`),
    probability !== null && text("span.number", percent(probability)),
  );
  return element("div.call", { role: "gridcell" }, answer, probability !== null && meter(probability));
}

function tableRow(protein, place, query) {
  const cell = (kind, ...children) => element(kind, { role: "gridcell" }, children);
  return element(
    "div.row",
    { role: "row", id: `row-${place}`, "aria-rowindex": place + 2, style: `--place: ${place}` },
    cell("div.name", clipped("b", protein.id), clipped("small", protein.description || protein.note)),
    cell("div.length", grouped(protein.length)),
    models.map((_, model) => callCell(protein, model, query)),
    cell("div.sketch", protein.length > 0 && sketch(protein)),
  );
}

class Table {
  grid = byId("table");
  #body = byId("rows");
  #built = new Map();
  #proteins = [];
  #query = null;
  #place = 0;
  #chosen = null;
  #onChoice;

  /** `onChoice` gets the protein, and whether it was opened and not just moved to. */
  constructor(onChoice) {
    this.#onChoice = onChoice;
    this.grid.addEventListener("scroll", () => this.#draw());
    this.grid.addEventListener("keydown", (event) => this.#onKey(event));
    this.#body.addEventListener("click", ({ target }) => {
      const row = target.closest(".row");
      if (row) this.#choose(row.getAttribute("aria-rowindex") - 2, true);
    });
    new ResizeObserver(() => this.#draw()).observe(this.grid);
  }

  list(proteins, query) {
    [this.#proteins, this.#query, this.#place] = [proteins, query, 0];
    this.#built.clear();
    this.#body.replaceChildren();
    this.#body.style.setProperty("--count", proteins.length);
    this.grid.setAttribute("aria-rowcount", proteins.length + 1);
    this.grid.scrollTop = 0;
    this.#draw();
  }

  move(steps) {
    this.#choose(this.#place + steps, false);
  }

  get #rowHeight() {
    return Math.round(this.#body.offsetHeight / this.#proteins.length) || 1;
  }

  get #viewHeight() {
    return this.grid.clientHeight - this.grid.firstElementChild.offsetHeight;
  }

  #onKey(event) {
    if (event.target !== this.grid) return;
    const [page, all] = [Math.floor(this.#viewHeight / this.#rowHeight), this.#proteins.length];
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: all, Home: -all };
    if (event.key in steps) this.move(steps[event.key]);
    else if (event.key === "Enter" || event.key === " ") this.#choose(this.#place, true);
    else return;
    event.preventDefault();
  }

  #choose(place, opening) {
    if (!this.#proteins.length) return;
    this.#place = Math.max(0, Math.min(place, this.#proteins.length - 1));
    this.#chosen = this.#proteins[this.#place];
    const top = this.#place * this.#rowHeight;
    this.grid.scrollTop = Math.min(top, Math.max(this.grid.scrollTop, top + this.#rowHeight - this.#viewHeight));
    this.grid.scrollIntoView({ block: "nearest" });
    this.#draw();
    this.#onChoice(this.#chosen, opening);
  }

  #draw() {
    const [top, height] = [this.grid.scrollTop, this.#rowHeight];
    const first = Math.max(0, Math.floor(top / height) - SPARE_ROWS);
    const end = Math.min(this.#proteins.length, Math.ceil((top + this.#viewHeight) / height) + SPARE_ROWS);
    const before = this.#built;
    this.#built = new Map();
    for (let place = first; place < end; place++) {
      const protein = this.#proteins[place];
      const row = before.get(place) ?? tableRow(protein, place, this.#query);
      row.classList.toggle("current", place === this.#place);
      row.setAttribute("aria-selected", protein === this.#chosen);
      this.#built.set(place, row);
    }
    this.#body.replaceChildren(...this.#built.values());
    this.grid.setAttribute("aria-activedescendant", this.#built.get(this.#place)?.id ?? "");
  }
}
