import { createRoot } from "react-dom/client";

import "./styles/base.css";

createRoot(document.getElementById("app")!).render(<p>tine</p>);
