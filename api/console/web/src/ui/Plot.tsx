import {
  BarController,
  BarElement,
  CategoryScale,
  Chart,
  Filler,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  ScatterController,
  Tooltip,
} from "chart.js";
import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { configure, type PlotSpec } from "./plotOptions.ts";
import { isDark } from "./theme.ts";

Chart.register(
  BarController,
  BarElement,
  CategoryScale,
  Filler,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  ScatterController,
  Tooltip,
);

/** A chart. Its kind is fixed, so one whose kind can change needs a key. */
export function Plot(props: PlotSpec & { label: string }): JSX.Element {
  const canvas = useRef<HTMLCanvasElement>(null);
  const chart = useRef<Chart>(null);
  useEffect(() => {
    const configuration = configure(props);
    if (chart.current) {
      chart.current.data = configuration.data;
      chart.current.options = configuration.options ?? {};
      chart.current.update();
    } else if (canvas.current) {
      chart.current = new Chart(canvas.current, configuration);
    }
  }, [props.series, isDark.value]);
  useEffect(() => () => chart.current?.destroy(), []);
  const latest = props.series.map(
    ({ name, points }) => `${name}: ${points.length} points, the last ${points.at(-1)?.y}`,
  );
  return (
    <div class="plot" role="img" aria-label={`${props.label}. ${latest.join("; ")}`}>
      <canvas ref={canvas} />
    </div>
  );
}
