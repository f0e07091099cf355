import type { Child } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";

export type View = JSX.Element;

export interface Parent {
  readonly children?: Child;
}
