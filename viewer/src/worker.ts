/** Reads and decodes files off the page's thread. Each view lists its queries here. */
import { fileQueries } from "./data/files";
import { serve } from "./data/host";
import { ioQueries } from "./io/queries";
import { spaceQueries } from "./space/queries";
import { timelineQueries } from "./timeline/queries";

serve({
  files: fileQueries,
  io: ioQueries,
  timeline: timelineQueries,
  space: spaceQueries,
});
