// The views of a result. A new one is one file and one row.
import type { ReactElement } from "react";

import { isExported } from "../api/exported";
import { SourceView } from "../source/source_view";
import { CallersView } from "./callers";
import { CompareView } from "./compare";
import { FlameView } from "./flame";
import { SummaryView } from "./summary";
import { SymbolsView } from "./symbols";
import { BottomUpView, TopDownView } from "./trees";
import type { ViewProps } from "./view";

interface View {
  name: string;
  title: string;
  draw: (props: ViewProps) => ReactElement;
  needsServer?: boolean;
}

const SUMMARY: View = { name: "summary", title: "Summary", draw: SummaryView };

export const VIEWS: View[] = [
  SUMMARY,
  { name: "bottom-up", title: "Bottom-up", draw: BottomUpView },
  { name: "top-down", title: "Top-down", draw: TopDownView },
  { name: "callers", title: "Caller/Callee", draw: CallersView, needsServer: true },
  { name: "flame", title: "Flame Graph", draw: FlameView },
  { name: "source", title: "Source", draw: SourceView },
  { name: "compare", title: "Compare", draw: CompareView, needsServer: true },
  { name: "symbols", title: "Symbols", draw: SymbolsView },
].filter((view) => !(isExported && view.needsServer));

export const viewOf = (place: URLSearchParams): View =>
  VIEWS.find(({ name }) => name === place.get("view")) ?? SUMMARY;
