import { context, getOctokit } from "@actions/github";

export interface Comment {
  readonly id: number;
  readonly url: string;
  readonly body: string;
  readonly author: string;
  readonly createdAt: string;
  /** It begins with deadhop's marker, and this token wrote it. Anyone can type the marker. */
  readonly isOwn: boolean;
}

/** An issue or a pull request. */
export interface Conversation {
  readonly comments: readonly Comment[];
  /** Both give the comment's address. */
  post(body: string): Promise<string>;
  edit(id: number, body: string): Promise<string>;
}

export const MARKER_START = "<!-- deadhop ";

const WORKFLOW_LOGIN = "github-actions[bot]";

type Octokit = ReturnType<typeof getOctokit>;

/** The number of the issue or pull request that this run is about. */
export function conversationNumber(): number | undefined {
  const { pull_request, issue, workflow_run } = context.payload;
  return pull_request?.number ?? issue?.number ?? workflow_run?.pull_requests?.[0]?.number;
}

export async function openConversation(
  token: string | undefined,
  number: number,
): Promise<Conversation> {
  if (!token) throw new Error('The input "github-token" is empty.');

  const octokit = getOctokit(token);
  const { issues } = octokit.rest;
  const issue = { ...context.repo, issue_number: number };

  const listed = await octokit.paginate(issues.listComments, { ...issue, per_page: 100 });
  const ownLogins = await loginsOf(octokit);

  return {
    comments: listed.map(({ id, html_url, body = "", user, created_at }) => ({
      id,
      url: html_url,
      body,
      author: user?.login ?? "ghost",
      createdAt: created_at,
      isOwn: body.startsWith(MARKER_START) && ownLogins.includes(user?.login ?? ""),
    })),
    async post(body) {
      return (await issues.createComment({ ...issue, body })).data.html_url;
    },
    async edit(id, body) {
      return (await issues.updateComment({ ...context.repo, comment_id: id, body })).data.html_url;
    },
  };
}

/** REST's /user refuses workflow and app tokens. GraphQL answers, but may leave off "[bot]". */
async function loginsOf(octokit: Octokit): Promise<string[]> {
  try {
    const { viewer } = await octokit.graphql<{ viewer: { login: string } }>("{ viewer { login } }");
    return [viewer.login, `${viewer.login}[bot]`];
  } catch {
    return [WORKFLOW_LOGIN];
  }
}
