// Sorting a table by a column: by the cells' `data-value` if they have one, else by their text.

const collator = new Intl.Collator("en", { numeric: true });

function sortTable(heading) {
  const body = heading.closest("table").tBodies[0];
  const numeric = !heading.classList.contains("text");
  const before = heading.getAttribute("aria-sort");
  const descending = before ? before === "ascending" : numeric;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const key = ({ cells }) => cells[heading.cellIndex].dataset.value ?? cells[heading.cellIndex].textContent;
  const compare = (a, b) => {
    if (a === "" || b === "") return (a === "") - (b === "");
    return (descending ? -1 : 1) * (numeric ? a - b : collator.compare(a, b));
  };
  body.append(...[...body.rows].sort((a, b) => compare(key(a), key(b))));
}

for (const button of document.querySelectorAll(".sortable thead button")) {
  button.addEventListener("click", () => sortTable(button.parentNode));
}
