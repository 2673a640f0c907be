import { type ReactElement, useLayoutEffect, useRef } from "react";

import { useTheme } from "../state/theme";

export interface Easel {
  context: CanvasRenderingContext2D;
  width: number;
  height: number;
  /** The value of one of the style sheet's variables, without its dashes. */
  style: (name: string) => string;
}

/** Painted again when its size, the theme or `paint` changes. Sizes are in CSS pixels. */
export function Canvas(props: {
  width: number;
  height: number;
  paint: (easel: Easel) => void;
}): ReactElement {
  const { width, height, paint } = props;
  const canvas = useRef<HTMLCanvasElement>(null);
  const [theme] = useTheme();
  const density = devicePixelRatio;
  useLayoutEffect(() => {
    const element = canvas.current as HTMLCanvasElement;
    const context = element.getContext("2d") as CanvasRenderingContext2D;
    const computed = getComputedStyle(element);
    const known: Record<string, string> = {};
    const style = (name: string): string =>
      (known[name] ??= computed.getPropertyValue(`--${name}`).trim());
    context.setTransform(density, 0, 0, density, 0, 0);
    context.clearRect(0, 0, width, height);
    context.font = `11px ${style("sans")}`;
    // Any spacing turns ligatures off.
    context.letterSpacing = "0.01px";
    context.textBaseline = "middle";
    context.save();
    paint({ context, width, height, style });
    context.restore();
  }, [width, height, density, paint, theme]);
  return (
    <canvas
      ref={canvas}
      width={Math.round(width * density)}
      height={Math.round(height * density)}
      style={{ width, height }}
    />
  );
}
