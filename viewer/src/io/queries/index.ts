/** What the I/O tab asks of the worker. */
import { chart, hit } from "./chart";
import { phases } from "./phases";
import { survey } from "./survey";

export const ioQueries = { survey, chart, hit, phases };
