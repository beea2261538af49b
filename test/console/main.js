// One process, so that the scenarios share a browser. The first needs the node to be empty.
import "./access.spec.js";
import "./data.spec.js";
import "./feed.spec.js";
import "./monitor.spec.js";
import "./sql.spec.js";
import { closeWhenDone } from "./support.js";

await closeWhenDone();
