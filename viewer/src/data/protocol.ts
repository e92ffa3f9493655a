/** The messages between the page and its worker. */

export type Request =
  | { readonly id: number; readonly name: string; readonly args: unknown }
  | { readonly id: number; readonly cancel: true };

export type Reply =
  | { readonly id: number; readonly result: unknown }
  | { readonly id: number; readonly error: string; readonly unreachable: boolean };
