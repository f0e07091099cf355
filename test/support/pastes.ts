// Pieces of a pasted terminal session, as kubectl and the usual tools print them.

/** A command at a prompt, and what it printed. */
export function ran(command: string, output: string, host = "desk") {
  return `ops@${host}:~$ ${command}\n${output.replace(/^\n/, "").trimEnd()}\n`;
}

/** Rows are given with single spaces, and come out in kubectl's columns. */
export function columns(...rows: string[]) {
  const cells = rows.map((row) => row.split(" "));
  const width = (column: number) => Math.max(...cells.map((row) => row[column]?.length ?? 0)) + 3;
  const lines = cells.map((row) => row.map((cell, column) => cell.padEnd(width(column))).join(""));
  return `${lines.map((line) => line.trimEnd()).join("\n")}\n`;
}

/** Each row is "NAMESPACE NAME TYPE CLUSTER-IP EXTERNAL-IP PORTS". */
export function getServices(...rows: string[]) {
  const heading = "NAMESPACE NAME TYPE CLUSTER-IP EXTERNAL-IP PORT(S) AGE";
  return ran("kubectl get svc -A", columns(heading, ...rows.map((row) => `${row} 9d`)));
}

/** Each row is "NAMESPACE NAME IP NODE", and then a status if it is not Running. */
export function getPods(rows: string[], filter = "") {
  const lines = rows.map((row) => {
    const [namespace, name, ip, node, status = "Running"] = row.split(" ");
    return `${namespace} ${name} ${status === "Running" ? 1 : 0}/1 ${status} 0 3h ${ip} ${node}`;
  });
  const table = columns("NAMESPACE NAME READY STATUS RESTARTS AGE IP NODE", ...lines);
  return ran(`kubectl get pods -A -o wide ${filter}`.trim(), table);
}

export function getManifest(what: string, yaml: string) {
  return ran(`kubectl get ${what} -o yaml`, yaml);
}
