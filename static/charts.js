// Draws each <div class="chart"> from the Plotly figure at its data-url, or in the JSON script inside it.
// Figures name their colours as design tokens, "var(--series-0)", so that they follow light and dark.

const token = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();

const plotlyLoaded = new Promise((resolve) => {
  if (window.Plotly) resolve();
  else document.getElementById("plotly").addEventListener("load", resolve);
});

function withColours(figure) {
  const resolve = (key, value) => (/^var\(--[\w-]+\)$/.test(value) && typeof value === "string" ? token(value.slice(4, -1)) : value);
  return JSON.parse(JSON.stringify(figure), resolve);
}

function theme() {
  const axis = { gridcolor: token("--grid"), zerolinecolor: token("--line"), automargin: true };
  return {
    layout: {
      font: { family: token("--sans"), size: 12, color: token("--muted") },
      paper_bgcolor: "transparent",
      plot_bgcolor: "transparent",
      margin: { l: 10, r: 14, t: 10, b: 10 },
      legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom" },
      hoverlabel: { bgcolor: token("--surface"), bordercolor: token("--line"), font: { color: token("--text") } },
      modebar: { bgcolor: "transparent", color: token("--muted"), activecolor: token("--accent") },
      xaxis: axis,
      // Not below the chart, where Plotly cannot place such a title once it has hidden every label.
      yaxis: { ...axis, title: { standoff: 10 } },
    },
  };
}

async function drawChart(element, figure) {
  element.figure = figure;
  const { data, layout } = withColours(figure);
  if (!data.length) {
    element.classList.add("blank");
    element.textContent = figure.empty ?? "Nothing to draw.";
    return;
  }
  if (layout.height) element.style.height = `${layout.height}px`;
  const config = { responsive: true, displaylogo: false, modeBarButtons: [["resetScale2d", "toImage"]] };
  await plotlyLoaded;
  await Plotly.react(element, data, { ...layout, template: theme() }, config);
  // A point may carry the address of the cases behind it.
  element.removeAllListeners("plotly_click");
  element.on("plotly_click", ({ points }) => {
    const address = points[0].customdata?.href;
    if (address) location.href = address;
  });
}

async function loadChart(element) {
  const inline = element.querySelector("script[type='application/json']");
  if (inline) return drawChart(element, JSON.parse(inline.textContent));
  if (!element.dataset.url) return;
  const response = await fetch(element.dataset.url);
  return drawChart(element, response.ok ? await response.json() : { data: [], empty: "This chart could not be loaded." });
}

// A chart is drawn once it is on show, since one inside a closed <details> has no size.
const onShow = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) {
    if (!contentRect.width) continue;
    onShow.unobserve(target);
    if (!target.figure) loadChart(target);
  }
});

const watchCharts = () => document.querySelectorAll(".chart").forEach((chart) => onShow.observe(chart));
document.addEventListener("DOMContentLoaded", watchCharts);
document.addEventListener("htmx:afterSettle", watchCharts);

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  document.querySelectorAll(".chart").forEach((chart) => chart.figure && drawChart(chart, chart.figure));
});
