const card = JSON.parse(document.getElementById("card").textContent);
const form = document.getElementById("calculator");
const compare = {
  ">": (x, cut) => x > cut,
  ">=": (x, cut) => x >= cut,
  "<": (x, cut) => x < cut,
  "<=": (x, cut) => x <= cut,
  "=": (x, cut) => x === cut,
};

// undefined: not answered yet. null: not known.
function valueOf(index) {
  const column = card.columns[index];
  const field = form.elements[`value-${index}`];
  field.disabled = form.elements[`unknown-${index}`].checked;
  if (field.disabled) return null;
  if (field.value === "") return undefined;
  if (column.kind !== "number") return column.categories[Number(field.value)];
  return column.special.includes(field.valueAsNumber) ? null : field.valueAsNumber;
}

// The rule's points, and the least and the most that they could be if the value were known.
function pointsOf(rule, value) {
  if (rule.operator === "missing") return Array(3).fill(value === null ? rule.points : 0);
  const possible = [0, rule.points, rule.missing];
  if (value === null) return [rule.missing, Math.min(...possible), Math.max(...possible)];
  const met = rule.operator === "in" ? rule.categories.includes(value) : compare[rule.operator](value, rule.cut);
  return Array(3).fill(met ? rule.points : 0);
}

function update() {
  const values = card.columns.map((_, index) => valueOf(index));
  let asked = 0;
  let sums = [0, 0, 0];
  for (const rule of card.rules) {
    if (values[rule.column] === undefined) break;
    sums = pointsOf(rule, values[rule.column]).map((points, i) => sums[i] + points);
    asked += 1;
  }
  const [total, least, most] = sums;
  const stage = card.stages[asked];
  const at = stage.totals.indexOf(total);
  const lower = stage.lower[Math.max(stage.totals.findLastIndex((t) => t <= least), 0)];
  const upper = stage.upper.at(stage.totals.findIndex((t) => t >= most));
  const side = stage.low !== null && total <= stage.low ? "low" : stage.high !== null && total >= stage.high ? "high" : "";
  const show = (id, text) => (document.getElementById(id).textContent = text);
  show("risk", stage.shown[at]);
  document.getElementById("risk").dataset.value = stage.risks[at];
  show("interval", `95% interval ${lower} to ${upper}`);
  show("total", `Total ${total} after ${asked} of ${card.rules.length} rules`);
  show(
    "advice",
    side
      ? `You can stop here: ${side} risk. No further answer would take it ${side === "low" ? "above" : "below"} ${card.threshold}.`
      : `Next: ${card.columns[card.rules[asked].column].name}`,
  );
  document.getElementById("result").className = side;
}

form.addEventListener("input", update);
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", () => setTimeout(update));
update();
