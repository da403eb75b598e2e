// The interactive page: every stored seed of the selected runs, beside the paper's figure.

document.addEventListener("DOMContentLoaded", () => {
  const form = document.getElementById("explorer");
  const chart = document.getElementById("explorer-chart");
  const methodList = document.getElementById("explorer-methods");
  const commands = document.getElementById("explorer-commands");
  const NOTHING = "nothing";

  const unique = (values) => [...new Set(values)];
  const computeMean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
  const formatPair = ([source, target]) => `${source} → ${target}`;
  const getVariedNames = (variant) => Object.keys(variant.options).sort().join(" and ") || NOTHING;

  function setOptions(select, entries) {
    const previous = select.value;
    select.replaceChildren(...entries.map(([value, text]) => new Option(text ?? value, value)));
    if (entries.some(([value]) => value === previous)) select.value = previous;
  }

  function fillMethods(dataset) {
    const checked = new FormData(form).getAll("method");
    const selected = checked.length ? checked : ["SVM", "mSDA", "DARL"];
    methodList.replaceChildren(
      ...unique(dataset.variants.map((variant) => variant.title)).map((title) => {
        const properties = { type: "checkbox", name: "method", value: title, checked: selected.includes(title) };
        const label = document.createElement("label");
        label.append(Object.assign(document.createElement("input"), properties), ` ${title}`);
        return label;
      }),
    );
  }

  // Returns one accuracy for each seed: that of the pair, or the mean over all pairs.
  function getSeedAccuracies(runs) {
    const seeds = unique(runs.map((run) => run[2]));
    return seeds.map((seed) => [seed, computeMean(runs.filter((run) => run[2] === seed).map((run) => run[3]))]);
  }

  function formatCommand(variant, runs, seeds) {
    const options = { ...(variant.encoder && { encoder: variant.encoder }), ...variant.options, seeds: seeds.join(",") };
    if (form.pair.value !== "Average") Object.assign(options, { sources: runs[0][0], targets: runs[0][1] });
    const flags = Object.entries(options).map(([name, value]) => `-p ${name} ${value}`);
    return `dasent run ${variant.method} ${form.dataset_name.value} ${flags.join(" ")}`;
  }

  function listRows(dataset, variants) {
    return variants.flatMap((variant) => {
      const runs = variant.runs.filter((run) => [formatPair(run), "Average"].includes(form.pair.value));
      if (!runs.length || ![NOTHING, form.varied.value].includes(getVariedNames(variant))) return [];
      const accuracies = getSeedAccuracies(runs);
      const details = Object.entries(variant.options).map(([name, value]) => `${name}=${value}`);
      const mark = runs.some((run) => run[4]) ? "†" : "";
      return {
        accuracies,
        label: [variant.title + mark, ...details].join(", "),
        paper: dataset.paper[variant.method]?.[form.pair.value],
        command: formatCommand(variant, runs, accuracies.map(([seed]) => seed)),
      };
    });
  }

  function drawChart(rows, paperName) {
    const points = rows.flatMap((row, index) => row.accuracies.map(([seed, x]) => ({ x, y: index, seed })));
    const means = rows.map((row) => computeMean(row.accuracies.map(([, accuracy]) => accuracy)));
    const heights = rows.map((_, index) => index);
    const makeTrace = (name, x, y, marker, text) => ({ name, x, y, marker, text, mode: "markers", hoverinfo: "x+text" });
    const traces = [
      makeTrace("One seed", points.map((p) => p.x), points.map((p) => p.y), { color: "#0072B2", opacity: 0.45, size: 9 }, points.map((p) => `seed ${p.seed}`)),
      makeTrace("Mean", means, heights, { symbol: "line-ns-open", color: "#000", size: 16, line: { width: 2 } }, "mean"),
      makeTrace(paperName, rows.map((row) => row.paper), heights, { symbol: "diamond", color: "#E69F00", size: 11 }, paperName),
    ];
    // The labels are above the rows, so that the plot has the whole width of a phone.
    const annotations = rows.map((row, index) => ({
      text: `${row.label}: <b>${means[index].toFixed(1)}</b>`,
      xref: "paper", x: 0, xanchor: "left", y: index, yshift: 19, showarrow: false,
    }));
    const layout = {
      annotations,
      height: 130 + 56 * rows.length,
      margin: { l: 10, r: 10, t: 40, b: 50 },
      legend: { orientation: "h", yref: "container", y: 1 },
      xaxis: { title: { text: "Accuracy (%)" }, fixedrange: true, hoverformat: ".1f" },
      yaxis: { visible: false, range: [rows.length - 0.5, -0.8], fixedrange: true },
    };
    Plotly.react(chart, traces, layout, { responsive: true, displayModeBar: false });
  }

  function updatePage() {
    const dataset = EXPLORER_DATA[form.dataset_name.value];
    const titles = new FormData(form).getAll("method");
    const variants = dataset.variants.filter((variant) => titles.includes(variant.title));
    setOptions(form.pair, unique(["Average", ...variants.flatMap((v) => v.runs.map(formatPair))]).map((pair) => [pair]));
    setOptions(form.varied, unique([NOTHING, ...variants.map(getVariedNames).sort()]).map((name) => [name]));
    const rows = listRows(dataset, variants);
    drawChart(rows, dataset.paperName);
    commands.value = rows.map((row) => row.command).join("\n");
  }

  setOptions(form.dataset_name, Object.entries(EXPLORER_DATA).map(([name, dataset]) => [name, dataset.title]));
  fillMethods(EXPLORER_DATA[form.dataset_name.value]);
  form.dataset_name.addEventListener("change", () => fillMethods(EXPLORER_DATA[form.dataset_name.value]));
  form.addEventListener("change", updatePage);
  document.getElementById("explorer-copy").addEventListener("click", () => {
    commands.select();
    navigator.clipboard.writeText(commands.value);
  });
  updatePage();
});
