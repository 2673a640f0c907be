import { createRoot } from "react-dom/client";

import { App } from "./shell/app";
import { LOGO } from "./widgets/icon";
import "./styles/index.css";

document.querySelector("link[rel=icon]")?.setAttribute("href", LOGO);
createRoot(document.getElementById("app") as HTMLElement).render(<App />);
