
// The model's part of the page is already there. This sorts, searches and switches it.

function setUpRules(section) {
  const rules = [...section.querySelectorAll(".rule")].map((node) => {
    const parts = [...node.querySelectorAll("summary :is(.rank, .text, .delay), .facts code")];
    return { node, searched: parts.map((part) => part.textContent.toLowerCase()).join("\n") };
  });
  const search = section.querySelector("input");
  const columns = [...section.querySelectorAll(".columns button")];
  const show = pagedList(section, "rule", (rule) => rule.node);

  function update() {
    const words = searchWords(search);
    const { key, order } = columns.find((column) => column.dataset.order).dataset;
    const compare = (a, b) => {
      const [x, y] = [a.node.dataset[key], b.node.dataset[key]];
      if (x === undefined || y === undefined) return (x === undefined) - (y === undefined);
      return (order === "ascending" ? 1 : -1) * (key === "text" ? x.localeCompare(y) : x - y);
    };
    show(rules.filter((rule) => words.every((word) => rule.searched.includes(word))).sort(compare));
  }
  function sortBy(column) {
    const order = { ascending: "descending", descending: "ascending" }[column.dataset.order];
    for (const other of columns) delete other.dataset.order;
    column.dataset.order = order ?? column.dataset.first;
    update();
  }
  search.addEventListener("input", update);
  for (const column of columns) column.addEventListener("click", () => sortBy(column));
  for (const text of section.querySelectorAll(".sentence")) text.replaceChildren(...sentence(text.textContent));
  sortBy(columns[0]);
}

if (document.querySelector(".rule")) setUpRules(document.getElementById("rules"));

for (const chooser of document.querySelectorAll(".chooser")) {
  const select = chooser.querySelector("select");
  select.addEventListener("change", () => {
    chooser.querySelectorAll(".view").forEach((view, index) => (view.hidden = index !== select.selectedIndex));
  });
}

document.getElementById("theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});
