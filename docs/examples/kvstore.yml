name: kvstore

# With `pull_request`, a fork could edit this file and leave out the approval and the sandbox.
on:
  pull_request_target:
  merge_group:

permissions:
  contents: read

concurrency:
  group: kvstore-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: [self-hosted, linux, x64]
    timeout-minutes: 120
    # Give `kvbot-forks` required reviewers. Each push to a fork then waits for one of them.
    environment: >-
      ${{ github.event_name == 'pull_request_target'
      && github.event.pull_request.head.repo.full_name != github.repository
      && 'kvbot-forks' || 'kvbot' }}
    env:
      BASE: ${{ github.event.pull_request.base.ref || github.event.merge_group.base_ref }}
      # The commit that was approved, whatever the branch holds by now.
      HEAD: ${{ github.event.pull_request.head.sha || github.event.merge_group.head_sha }}
    # Nothing is checked out, so no file of the change can pass for the bot's settings.
    steps:
      - name: Fetch the commits
        working-directory: ${{ runner.temp }}
        env:
          TOKEN: ${{ github.token }}
        run: |
          basic=$(printf 'x-access-token:%s' "$TOKEN" | base64 --wrap=0)
          export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=http.extraHeader
          export GIT_CONFIG_VALUE_0="Authorization: Basic $basic"
          git init --quiet --bare change.git
          git -C change.git fetch --quiet --no-tags "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git" \
            "refs/heads/${BASE#refs/heads/}:refs/heads/base" "$HEAD"
      - name: Review
        working-directory: ${{ runner.temp }}
        run: |
          kvbot review --repo change.git --base base --head "$HEAD" --require-sandbox \
            --format github --summary "$GITHUB_STEP_SUMMARY"
