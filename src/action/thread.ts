import { context } from "@actions/github";
import type { Report } from "../analysis/report.ts";
import { memoryInput } from "../intake/index.ts";
import type { Input } from "../intake/input.ts";
import { type Comment, MARKER_START } from "./conversation.ts";

export interface Thread {
  readonly input: Input;
  /** Makes evidence name a post and a line of that post, which a reader can find. */
  relabel(report: Report): Report;
}

interface Post {
  readonly label: string;
  readonly heading: string;
  readonly body: string;
}

const NAME = "thread.md";

/** An app's or a person's token starts workflows with its comments, unlike the workflow's own. */
export function eventIsOwnComment(): boolean {
  return String(context.payload.comment?.body ?? "").startsWith(MARKER_START);
}

/** The issue and its comments as one text, without deadhop's own words. */
export function readThread(comments: readonly Comment[]): Thread {
  const lines: string[] = [];
  const starts: { label: string; line: number }[] = [];
  const ownLines = new Set(
    comments.flatMap(({ isOwn, body }) => (isOwn ? body.split("\n").map(unquoted) : [])),
  );

  for (const { label, heading, body } of postsOf(comments)) {
    lines.push(...heading.split("\n"), "");
    starts.push({ label, line: lines.length });

    // A quoted fix would be read as the cluster's configuration.
    for (const line of body.split(/\r?\n/)) {
      lines.push(line.startsWith(">") && ownLines.has(unquoted(line)) ? "" : line);
    }
    lines.push("");
  }

  function relabel(_key: string, value: { path?: unknown; line?: unknown } | null): unknown {
    if (value?.path !== NAME || typeof value.line !== "number") return value;

    const { line } = value;
    const start = starts.findLast((post) => post.line < line);
    return start ? { ...value, path: start.label, line: line - start.line } : value;
  }

  return {
    input: memoryInput(NAME, lines.join("\n"), true),
    relabel: (report) => JSON.parse(JSON.stringify(report), relabel),
  };
}

function postsOf(comments: readonly Comment[]): Post[] {
  const { issue } = context.payload;
  const description = {
    label: "description",
    heading: `${issue?.title}\n\n${issue?.user?.login} opened this issue on ${issue?.created_at}`,
    body: issue?.body ?? "",
  };

  const replies = withEventComment(comments).flatMap((comment, index) => {
    if (comment.isOwn) return [];
    const heading = `${comment.author.replace("[bot]", "")} commented on ${comment.createdAt}`;
    return { label: `comment-${index + 1}`, heading, body: comment.body };
  });
  return [description, ...replies];
}

/** The API's list can lag behind the event that announced a comment. */
function withEventComment(comments: readonly Comment[]): readonly Comment[] {
  const { comment, action } = context.payload;
  if (!comment || action !== "created" || comments.some(({ id }) => id === comment.id)) {
    return comments;
  }

  const { id, html_url, body, user, created_at } = comment;
  const author = user?.login ?? "ghost";
  return [...comments, { id, url: html_url, body, author, createdAt: created_at, isOwn: false }];
}

function unquoted(line: string): string {
  return line.replace(/^[> ]+/, "").trimEnd();
}
