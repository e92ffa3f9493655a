/** What the timeline asks of the worker. */
import { cause } from "./cause";
import { track } from "./counters";
import { details, frames } from "./inspect";
import { launch } from "./launch";
import { messages } from "./messages";
import { path, picture, prefetch, stack } from "./pictures";
import { profile } from "./profile";
import { keepRanking, leadingFunctions, timeIn } from "./ranking";
import { next, suggest } from "./search";
import { steps } from "./steps";

export const timelineQueries = {
  picture,
  prefetch,
  path,
  stack,
  messages,
  frames,
  details,
  launch,
  steps,
  profile,
  track,
  suggest,
  next,
  cause,
  timeIn,
  keepRanking,
  leadingFunctions,
};
