// Sorting and searching for the report's tables. The page reads the same without them.
const collator = new Intl.Collator(undefined, { numeric: true });

function sortBy(table, header) {
  const numeric = header.classList.contains("n");
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  const body = table.tBodies[0];
  const keyed = [...body.rows].map((row) => {
    const text = row.cells[header.cellIndex].textContent;
    return { row, text, number: parseFloat(text.replaceAll(",", "")) };
  });
  const order = (a, b) => (numeric ? a.number - b.number : collator.compare(a.text, b.text));
  keyed.sort((a, b) => !a.text - !b.text || sign * order(a, b));
  body.replaceChildren(...keyed.map(({ row }) => row));
  for (const other of table.tHead.rows[0].cells) other.ariaSort = null;
  header.ariaSort = sign > 0 ? "ascending" : "descending";
}

function addSearch(table) {
  const box = Object.assign(document.createElement("input"), { type: "search", placeholder: "Find" });
  box.ariaLabel = "Find rows";
  box.addEventListener("input", () => {
    const wanted = box.value.toLowerCase();
    for (const row of table.tBodies[0].rows) {
      row.hidden = ![...row.querySelectorAll("td:not(.n)")].some((cell) => cell.textContent.toLowerCase().includes(wanted));
    }
  });
  table.parentElement.before(box);
}

for (const table of document.querySelectorAll("table")) {
  for (const header of table.tHead.rows[0].cells) header.addEventListener("click", () => sortBy(table, header));
  if (table.tBodies[0].rows.length > 15) addSearch(table);
}
