/** Returns a function that gives the bytes of data files asked for since it was last called. */
export function countBytes(page) {
  let bytes = 0;
  page.on("request", (request) => {
    const [, first, last] = /^bytes=(\d+)-(\d+)$/.exec(request.headers().range) ?? [];
    if (last) bytes += last - first + 1;
  });
  return () => {
    const counted = bytes;
    bytes = 0;
    return counted;
  };
}
