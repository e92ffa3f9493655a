/** Opens what paper cannot: call it just before a page with reports is printed. */
export function preparePrint(): void {
  for (const details of document.querySelectorAll<HTMLDetailsElement>(".rp details"))
    details.open = true;
}
