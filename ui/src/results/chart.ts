/** Stance shares as stacked bars: one a target, or a panel a target with one bar a group. */

import * as Plot from "@observablehq/plot";

import type { Share, Stance } from "../backend";
import { tidy } from "../parts/Figure";
import { counted, NAMES, number, percent, STANCES } from "../words";

/** Blue and orange stay apart under every common kind of colour blindness. */
const PALETTES = {
  light: { ink: "#1d2433", paper: "#ffffff", favor: "#2465b0", against: "#e8912d", neutral: "#d3d7de" },
  dark: { ink: "#e6e9ef", paper: "#1b2029", favor: "#6aa9ee", against: "#f0a04b", neutral: "#4a5363" },
};

export interface Bar {
  share: Share;
  stance: Stance;
  target: string;
  /** What the bar's axis calls it. */
  name: string;
  from: number;
  to: number;
  total: number;
}

export interface Chart {
  bars: Bar[];
  /** Along the axis, in order. */
  names: string[];
  shape: "targets" | "groups" | "time";
}

export const rowsIn = (share: Share) => share.favor + share.against + share.neutral;

export function barsOf(share: Share, target: string, name: string): Bar[] {
  const total = rowsIn(share);
  let to = 0;
  return STANCES.filter((stance) => share[stance] > 0).map((stance) => {
    const from = to;
    to += share[stance] / total;
    return { share, stance, target, name, from, to, total };
  });
}

const describe = (bar: Bar) =>
  `${[...new Set([bar.target, bar.name])].join(", ")}: ${NAMES[bar.stance]}, ${number(bar.share[bar.stance])} of ${counted(bar.total, "row")}`;

interface Look {
  width: number;
  dark: boolean;
  /** Bars that it rejects are faded. */
  isChosen?: (bar: Bar) => boolean;
  onChoose?: (bar: Bar) => void;
}

export function drawShares({ bars, names, shape }: Chart, { width, dark, isChosen = () => true, onChoose }: Look) {
  const palette = PALETTES[dark ? "dark" : "light"];
  const targets = [...new Set(bars.map((bar) => bar.target))];
  const facet = shape === "targets" ? {} : { fx: "target" };
  const panelWidth = (width - 160) / (shape === "targets" ? 1 : targets.length);

  const operable: Plot.RenderFunction = (index, scales, values, dimensions, context, next) => {
    const group = next?.(index, scales, values, dimensions, context) ?? null;
    index.forEach((place, child) => {
      const [bar, rect] = [bars[place], group?.children[child]];
      if (!bar || !onChoose || !(rect instanceof SVGElement)) return;
      rect.setAttribute("role", "button");
      rect.setAttribute("tabindex", "0");
      rect.setAttribute("aria-label", describe(bar));
      rect.onclick = () => onChoose(bar);
      rect.onkeydown = (event) => event.key === "Enter" && onChoose(bar);
    });
    return group;
  };
  const style = {
    ...facet,
    fill: (bar: Bar) => palette[bar.stance],
    opacity: (bar: Bar) => (isChosen(bar) ? 1 : 0.4),
    title: describe,
    render: operable,
  };
  const label = {
    ...facet,
    text: (bar: Bar) => percent(bar.to - bar.from),
    fill: (bar: Bar) =>
      (bar.stance === "favor" && !dark && isChosen(bar)) ||
      (bar.stance === "neutral" && dark) ||
      (dark && !isChosen(bar))
        ? "#ffffff"
        : "#151a24",
    pointerEvents: "none",
  };
  const middle = (bar: Bar) => (bar.from + bar.to) / 2;
  const common: Plot.PlotOptions = {
    width,
    style: { color: palette.ink, fontFamily: "'Inter Variable', Inter, sans-serif", fontSize: "12px" },
    fx: { domain: targets, label: null, axis: null, padding: 0.08 },
    opacity: { type: "identity" },
  };
  const panelTitles =
    shape === "targets"
      ? []
      : Plot.axisFx({
          anchor: "top",
          fontWeight: 600,
          tickPadding: 6,
          lineWidth: panelWidth / 12,
          textOverflow: "ellipsis",
        });
  if (shape === "time") {
    const every = Math.ceil((names.length * 76) / panelWidth);
    return Plot.plot({
      ...common,
      height: 150,
      marginTop: 22,
      marginBottom: 22,
      marginLeft: 44,
      x: {
        type: "band",
        domain: names,
        label: null,
        tickSize: 0,
        ticks: names.filter((_, place) => place % every === 0),
        padding: 0.15,
      },
      y: { domain: [0, 1], label: null, ticks: 2, tickSize: 0, tickFormat: percent },
      marks: [
        panelTitles,
        Plot.barY(bars, { ...style, x: "name", y1: "from", y2: "to", insetTop: 1 }),
        Plot.text(bars, {
          ...label,
          x: "name",
          y: middle,
          filter: (bar: Bar) => bar.to - bar.from > 0.13 && panelWidth / names.length > 44,
        }),
      ],
    });
  }
  const marginLeft = Math.min(220, 16 + 7 * Math.max(...names.map((name) => name.length)));
  return Plot.plot({
    ...common,
    ...(shape === "targets" && { fx: undefined }),
    height: names.length * (shape === "targets" ? 34 : 25) + (shape === "targets" ? 0 : 22),
    marginTop: shape === "targets" ? 0 : 22,
    marginBottom: 0,
    marginLeft,
    marginRight: 64,
    x: { domain: [0, 1], axis: null },
    y: { type: "band", domain: names, padding: 0.18 },
    marks: [
      panelTitles,
      Plot.axisY({ label: null, tickSize: 0, lineWidth: marginLeft / 12, textOverflow: "ellipsis" }),
      Plot.barX(bars, { ...style, y: "name", x1: "from", x2: "to", insetRight: 1 }),
      Plot.text(bars, { ...label, y: "name", x: middle, filter: (bar: Bar) => (bar.to - bar.from) * panelWidth > 34 }),
      Plot.text(bars, {
        ...facet,
        y: "name",
        x: 1,
        dx: 6,
        textAnchor: "start",
        opacity: 0.75,
        text: (bar: Bar) => `${shape === "targets" ? "n = " : ""}${number(bar.total)}`,
        filter: (bar: Bar) => bar.from === 0,
      }),
    ],
  });
}

/** The chart for a page: on white, with its legend and what it counts. */
export async function chartFile(chart: Chart, caption: string, format: "svg" | "png") {
  const { ink, paper, ...colours } = PALETTES.light;
  const plot = tidy(drawShares(chart, { width: 900, dark: false }));
  const height = Number(plot.getAttribute("height")) + 100;
  const legend = STANCES.map(
    (stance, place) =>
      `<rect x="${20 + 90 * place}" y="20" width="12" height="12" fill="${colours[stance]}"/><text x="${38 + 90 * place}" y="30">${NAMES[stance]}</text>`,
  );
  const serializer = new XMLSerializer();
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="940" height="${height}" font-family="Inter, sans-serif" font-size="12" fill="${ink}">
<rect width="100%" height="100%" fill="${paper}"/>${legend.join("")}<g transform="translate(20 48)">${serializer.serializeToString(plot)}</g>
<text x="20" y="${height - 20}">${serializer.serializeToString(document.createTextNode(caption))}</text></svg>`;
  if (format === "svg") return new TextEncoder().encode(svg);

  const image = new Image();
  image.src = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(svg)}`;
  await image.decode();
  const canvas = Object.assign(document.createElement("canvas"), { width: 2 * 940, height: 2 * height });
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return Uint8Array.from(atob(canvas.toDataURL().split(",")[1] ?? ""), (byte) => byte.charCodeAt(0));
}
