/** The script of the self-contained page, which carries its report as JSON. */
import "../theme.css";
import "./page.css";
import { preparePrint } from "./print";
import { renderReport, type Report } from "./render";

const report = JSON.parse(document.getElementById("report")?.textContent ?? "") as Report;
document.title = `${report.title} - rankscope`;
renderReport(document.body.appendChild(document.createElement("main")), report);

addEventListener("beforeprint", preparePrint);
