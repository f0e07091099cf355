import { cleanLine } from "../text/clean.ts";
import { redactLine, redactValue, SECRET_NAME } from "./redact.ts";

/** What the lines around a line show to be secret in it. */
export type Secrecy = "none" | "value" | "all";

export function redact(line: string, secrecy: Secrecy): string {
  return secrecy === "none" ? redactLine(line) : redactValue(line, secrecy === "value");
}

const WORTH_A_LOOK = /data"?:|kind"?:|^---|token|pass|pwd|secret|credential|psk|key/i;
const KEY = /^[\s>]*(?:- )?"?([\w.-]+)"?:(?:\s+["']?([^"',]*)|$)/;
const SECRET_KEY = new RegExp(`${SECRET_NAME}$`, "i");
const SECRET_FLAG_ALONE = new RegExp(`--[\\w-]{0,40}${SECRET_NAME}["']?(?:,| \\\\)?$`, "i");
const BASE64_VALUE = /: +"?[A-Za-z0-9+/]{6,}={0,2}"?,?$/;
const KEY_MATERIAL = /^[\s>#"']*(?:[A-Za-z0-9+/=]+|(?:Proc-Type|DEK-Info): .*)?["',\\n]{0,5}\s?$/;
const LOOKED_AT = 400;
const MOST_HELD_LINES = 20_000;

interface Held {
  readonly line: string;
  readonly number: number;
  secrecy: Secrecy;
  /** For a line within `data`: what it would be in a Secret. */
  readonly inSecret?: Secrecy;
}

/** The column of the first key or value, past quoting marks and a list's dash. */
function columnOf(text: string): number {
  return /^[\s>]*(?:- )?/.exec(text)?.[0].length ?? 0;
}

/**
 * Follows the secrets that span lines: private keys, a Secret's data, a value below its name.
 * Lines come out in order, but late where kubectl prints `data` before the `kind` that decides.
 */
export class SecretTracker {
  readonly #emit: (line: string, number: number, secrecy: Secrecy) => void;
  #inPrivateKey = false;
  #next: "value" | "line" | undefined;
  /** The column of a key whose block of text is secret. */
  #scalarColumn: number | undefined;
  #kind: { name: string; column: number } | undefined;
  #isSecretList = false;
  #data: { column: number; childColumn?: number; isOver: boolean; kind?: string } | undefined;
  #held: Held[] = [];

  constructor(emit: (line: string, number: number, secrecy: Secrecy) => void) {
    this.#emit = emit;
  }

  line(line: string, number: number): void {
    const isIdle =
      !this.#inPrivateKey && !this.#next && !this.#data && this.#scalarColumn === undefined;
    if (isIdle && !WORTH_A_LOOK.test(line)) {
      this.#emit(line, number, "none");
      return;
    }

    const text = cleanLine(line.slice(0, LOOKED_AT)).trimEnd();
    const inSecret = this.#followData(text);
    const secrecy = this.#followValues(text);
    this.#held.push({ line, number, secrecy, inSecret });
    if (!this.#data || this.#held.length > MOST_HELD_LINES) this.end();
  }

  /** Lets out the held lines. Data of any other kind is hidden where it looks like base64. */
  end(): void {
    const kind = this.#data?.kind;
    for (const { line, number, secrecy, inSecret } of this.#held.splice(0)) {
      const hides = kind === "Secret" || (kind !== "ConfigMap" && BASE64_VALUE.test(line));
      this.#emit(line, number, inSecret && hides ? inSecret : secrecy);
    }
  }

  #followValues(text: string): Secrecy {
    if (this.#inPrivateKey && KEY_MATERIAL.test(text)) return "all";
    this.#inPrivateKey = /PRIVATE KEY(?: BLOCK)?-----$/.test(text) && text.includes("BEGIN");
    if (text === "") return "none";

    const column = columnOf(text);
    if (this.#scalarColumn !== undefined && column > this.#scalarColumn) return "all";
    this.#scalarColumn = undefined;

    const [, key = "", value = ""] = KEY.exec(text) ?? [];
    const expected = this.#next;
    this.#next = undefined;
    if (expected === "line" && !text.includes("--")) return "all";

    const isSecretValue = expected === "value" && key === "value";
    if (/^[|>]/.test(value) && (isSecretValue || SECRET_KEY.test(key))) this.#scalarColumn = column;
    if (key === "name" && SECRET_KEY.test(value)) this.#next = "value";
    if (SECRET_FLAG_ALONE.test(text)) this.#next = "line";
    return isSecretValue ? "value" : "none";
  }

  #followData(text: string): Secrecy | undefined {
    if (text === "") return undefined;
    const column = columnOf(text);
    const data = this.#data;
    if (data && !data.isOver && column > data.column) {
      data.childColumn ??= column;
      return column === data.childColumn ? "value" : "all";
    }

    const [, key = "", value = ""] = KEY.exec(text) ?? [];
    if (data) {
      data.isOver = true;
      const isOwnKind = key === "kind" && column === data.column;
      const staysInObject = column >= data.column && (key !== "" || /^\s*\},?$/.test(text));
      const isNextObject = /^\s*- /.test(text) && column <= data.column;
      if (isOwnKind) data.kind = value;
      if (isOwnKind || isNextObject || !staysInObject || /^(?:data|stringData)$/.test(key)) {
        this.end();
        this.#data = undefined;
      }
      // This kind came after its data, so it says nothing of the next data.
      if (isOwnKind) return undefined;
    }
    this.#noteKey(key, value, column, text);
    return undefined;
  }

  #noteKey(key: string, value: string, column: number, text: string): void {
    if (text === "---") this.#kind = undefined;
    if (key === "kind" && value.endsWith("List")) this.#isSecretList = value === "SecretList";
    // A deeper `kind` is a reference to another object.
    if (key === "kind" && (value === "Secret" || column <= (this.#kind?.column ?? column))) {
      this.#kind = { name: value, column };
    }

    if ((key === "data" || key === "stringData") && (value === "" || value === "{")) {
      const above = this.#kind?.column === column ? this.#kind.name : undefined;
      const kind = key === "stringData" || this.#isSecretList ? "Secret" : above;
      this.#data = { column, isOver: false, kind };
    }
  }
}
