// A page whose memory is its own. Playwright watches the network of its pages, and for that
// Chromium keeps up to 200 MB of their responses in the renderer.
import { existsSync, readFileSync } from "node:fs";
import { browser, settled } from "../tests/support/browser.mjs";

/** Returns a function that sends a command to the target and gives its result. */
async function attach(root, targetId) {
  const { sessionId } = await root.send("Target.attachToTarget", { targetId });
  const waiting = [];
  root.on("Target.receivedMessageFromTarget", ({ message }) => {
    const { id, result, error } = JSON.parse(message);
    const failure = error ?? result?.exceptionDetails;
    if (failure) waiting[id].reject(new Error(JSON.stringify(failure)));
    else waiting[id]?.resolve(result);
  });
  return (method, params) =>
    new Promise((resolve, reject) => {
      const message = JSON.stringify({ id: waiting.push({ resolve, reject }) - 1, method, params });
      root.send("Target.sendMessageToTarget", { sessionId, message }).catch(reject);
    });
}

async function renderers(root) {
  const { processInfo } = await root.send("SystemInfo.getProcessInfo");
  return processInfo.filter(({ type }) => type === "renderer").map(({ id }) => id);
}

function residentPeak(pid) {
  const path = `/proc/${pid}/status`;
  return existsSync(path)
    ? 1024 * (/VmHWM:\s*(\d+)/.exec(readFileSync(path, "utf8"))?.[1] ?? 0)
    : 0;
}

/**
 * The peak resident memory of the renderer, which holds the page and its worker, while `use` drives
 * a page that has `evaluate` and `setViewportSize`. No other page may be open.
 */
export async function peakMemory(url, size, use) {
  const root = await (await browser()).newBrowserCDPSession();
  const { targetId } = await root.send("Target.createTarget", { url: "about:blank" });
  const send = await attach(root, targetId);
  const page = {
    problems: [],
    evaluate: (code, argument) =>
      send("Runtime.evaluate", {
        expression: `(${code})(${JSON.stringify(argument)})`,
        awaitPromise: true,
      }),
    setViewportSize: (viewport) =>
      send("Emulation.setDeviceMetricsOverride", {
        ...viewport,
        deviceScaleFactor: 1,
        mobile: false,
      }),
  };
  await page.setViewportSize(size);
  await send("Page.navigate", { url });
  await settled(page);
  const pids = await renderers(root);
  let peak = 0;
  const look = () => (peak = Math.max(peak, ...pids.map(residentPeak)));
  // Chromium resets the kernel's record of the peak now and then.
  const timer = setInterval(look, 100);
  await use(page);
  clearInterval(timer);
  look();
  await root.send("Target.closeTarget", { targetId });
  return peak;
}
