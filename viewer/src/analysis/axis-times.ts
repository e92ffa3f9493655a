import { parseTime, secondsText, type Time } from "../core/time";
import type { Finding } from "../report/types";

/** A finding whose sentences give moments, as in "at 2.500 s", on the common axis of all files. */
export function onCommonAxis(finding: Finding, offset: Time): Finding {
  const move = (text: string): string =>
    text.replace(
      /\b([Aa]t) (\d+\.(\d{3,})) s\b/g,
      (_, at: string, seconds: string, decimals: string) => {
        return `${at} ${secondsText((parseTime(seconds) ?? 0n) + offset, decimals.length)} s`;
      },
    );
  return {
    ...finding,
    summary: move(finding.summary),
    advice: move(finding.advice),
    evidence: finding.evidence.map(move),
  };
}
