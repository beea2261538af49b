import { render } from "preact";
import { App } from "./shell/App.tsx";
import "./styles/index.css";

render(<App />, document.body);
