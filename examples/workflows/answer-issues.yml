# Reply to an issue with the diagnosis, or with the commands that are still needed.
# Replace OWNER with the account that holds your copy of deadhop.
name: Answer networking issues

on:
  issues:
    types: [opened, edited]
  issue_comment:
    types: [created, edited, deleted]

permissions:
  issues: write

# Two runs on one issue at the same time would each post a first comment.
concurrency:
  group: deadhop-${{ github.event.issue.number }}

jobs:
  answer:
    if: ${{ !github.event.issue.pull_request }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - uses: OWNER/deadhop@main
