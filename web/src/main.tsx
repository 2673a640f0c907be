import { createRoot } from "react-dom/client";

import { App } from "./shell/app";
import { LOGO } from "./widgets/icon";
import "./styles/index.css";

document.head.append(Object.assign(document.createElement("link"), { rel: "icon", href: LOGO }));
createRoot(document.getElementById("app") as HTMLElement).render(<App />);
